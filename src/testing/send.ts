import type { Writable } from 'node:stream'
import { setImmediate, setTimeout } from 'node:timers'
import type { Chunk } from './dialect.js'
import type { Rendered } from './render.js'
import type { ScriptedRequest } from './types.js'

/** What the responses of both HTTP versions have in common. */
export type Outgoing = Writable & { writeHead(status: number, headers: Record<string, string>): unknown }

// Bound now, so that a test's fake timers do not stop the server.
const [later, soon] = [setTimeout, setImmediate]
const pause = (ms = 0) => new Promise((resolve) => (ms > 0 ? later(resolve, ms).unref() : soon(resolve)))

const joined = (chunks: readonly Chunk[]) =>
  chunks.every((chunk) => typeof chunk === 'string')
    ? chunks.join('')
    : Buffer.concat(chunks.map((chunk) => Buffer.from(chunk)))

/** Writes a response at its scripted pace, and marks the request if the client leaves first. */
export async function send(out: Outgoing, request: ScriptedRequest, pending: Promise<Rendered>): Promise<void> {
  let ended = false
  out.on('close', () => {
    request.aborted = !ended
  })
  const response = await pending
  if (response.delayMs) await pause(response.delayMs)
  if (request.aborted) return
  out.writeHead(response.status, response.headers)
  const chunks = response.apart || response.chunkDelayMs ? response.chunks : [joined(response.chunks)]
  if (chunks.length === 1 && !response.cutOff && !response.hang) {
    ended = true
    return void out.end(chunks[0])
  }
  for (const [at, chunk] of chunks.entries()) {
    if (at > 0) await pause(response.chunkDelayMs)
    if (request.aborted) return
    await new Promise((resolve) => out.write(chunk, resolve))
  }
  if (response.hang) return
  ended = true
  if (!response.cutOff) return void out.end()
  // A failed web stream discards what was not yet read, so the client gets time to read the content.
  await pause(Math.max(response.chunkDelayMs ?? 0, 25))
  out.destroy(new Error('Scripted cut-off'))
}
