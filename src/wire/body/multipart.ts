// A form's boundary is random, so its bytes differ on every run. `Response.formData` is of no use here, since a
// request must be decoded at once, in the order in which it was made.
import { createHash } from 'node:crypto'

/** What stands for bytes that are not stored: enough to tell whether they changed. */
export const digest = (bytes: Uint8Array): { bytes: number; sha256: string } => ({
  bytes: bytes.length,
  sha256: createHash('sha256').update(bytes).digest('hex'),
})

/** The fields of a `multipart/form-data` body, with a digest for each file; undefined if it is none. */
export function formFields(body: Buffer): Record<string, unknown> | undefined {
  const opening = /^\s*--[^\r\n]{1,70}(?=\r\n)/.exec(body.toString('latin1', 0, 80))?.[0]
  if (opening === undefined) return undefined
  const boundary = `\r\n${opening.trimStart()}`
  const fields = new Map<string, unknown[]>()
  let start = opening.length
  for (let end = body.indexOf(boundary, start); end !== -1; end = body.indexOf(boundary, start)) {
    const part = body.subarray(start, end)
    const split = part.indexOf('\r\n\r\n')
    const head = part.toString('utf8', 0, Math.max(0, split))
    const name = /; *name="?([^"\r;]*)/i.exec(head)?.[1]
    if (name === undefined) return undefined
    const filename = /; *filename="?([^"\r]*)/i.exec(head)?.[1]
    const content = part.subarray(split + 4)
    if (!fields.has(name)) fields.set(name, [])
    fields.get(name)?.push(filename === undefined ? content.toString() : { filename, ...digest(content) })
    start = end + boundary.length
  }
  if (body.toString('latin1', start, start + 2) !== '--') return undefined
  return Object.fromEntries([...fields].map(([name, values]) => [name, values.length === 1 ? values[0] : values]))
}
