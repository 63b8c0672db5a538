/** JSON text that `json` writes as it is. */
export class Verbatim {
  constructor(readonly text: string) {}
}

/** `JSON.stringify` for plain data, except that `Verbatim` text is kept byte for byte. */
export function json(value: unknown): string {
  if (typeof value !== 'object' || value === null) return JSON.stringify(value)
  if (value instanceof Verbatim) return value.text
  if (Array.isArray(value)) return `[${value.map(json).join(',')}]`
  const members = Object.entries(value).filter(([, member]) => member !== undefined)
  return `{${members.map(([key, member]) => `${JSON.stringify(key)}:${json(member)}`).join(',')}}`
}

/** `json` for a stream. Clients end a record at a line break, so those in `Verbatim` text become spaces. */
export function jsonLine(value: unknown): string {
  return `${json(value).replace(/[\r\n]/g, ' ')}\n`
}

/** A server-sent event with no name. */
export function dataEvent(data: unknown): string {
  return `data: ${jsonLine(data)}\n`
}

/** A server-sent event that is named after its `type`. */
export function namedEvent(type: string, fields: object = {}): string {
  return `event: ${type}\ndata: ${JSON.stringify({ type, ...fields })}\n\n`
}

/** Cuts text into the deltas of a stream, never inside a character. A long text gets longer ones, not more. */
export function pieces(text: string): string[] {
  return text.match(new RegExp(`.{1,${Math.min(Math.max(12, text.length >> 8), 4096)}}`, 'gsu')) ?? []
}
