// The four ways in which providers frame a stream of JSON events.
import { createParser } from 'eventsource-parser'
import { rawMembers } from '../../json/raw.js'
import { asFields, asString } from '../fields.js'
import { readFrames } from './aws-frames.js'
import { parsePruned } from './json.js'

/** One event, not yet parsed. */
export interface StreamEvent {
  data: string
  /** The name that the framing gives it, if any. */
  name: string | undefined
  /** Where it ends in the input. Exact up to the first event with content. */
  end: number
  /** Whether the input ended before the framing closed it, so that it may be incomplete. */
  open: boolean
}

/** Takes an event, and returns whether any content has arrived so far. */
export type OnEvent = (event: StreamEvent) => boolean

/** Reads server-sent events. */
export function readSse(text: string, onEvent: OnEvent): void {
  let end = 0
  let open = false
  let hasContent = false
  const parser = createParser({
    onEvent: ({ data, event }) => {
      hasContent = onEvent({ data, name: event, end, open })
    },
  })
  // The parser gives no positions, so while they matter it gets an event, or failing that a line, at a time.
  const step = text.includes('\r') ? '\n' : '\n\n'
  while (end < text.length) {
    const start = end
    const found = hasContent ? -1 : text.indexOf(step, start)
    end = found === -1 ? text.length : found + step.length
    parser.feed(text.slice(start === 0 && text[0] === '\ufeff' ? 1 : start, end))
  }
  // Some servers leave out the last blank line, and the SDKs still take that event.
  open = true
  parser.feed('\n\n')
  // Gemini reports a failure in mid-stream as bare JSON after the last event.
  const bare = text.endsWith('\n\n') ? -1 : text.lastIndexOf('\n{')
  if (bare !== -1) onEvent({ data: text.slice(bare + 1), name: undefined, end, open })
}

/** Reads one JSON event a line. */
export function readLines(text: string, onEvent: OnEvent): void {
  let start = 0
  while (start < text.length) {
    const newline = text.indexOf('\n', start)
    const end = newline + 1 || text.length
    onEvent({ data: text.slice(start, end).trim(), name: undefined, end, open: newline === -1 })
    start = end
  }
}

/** Reads the elements of a JSON array that was streamed. */
export function readArray(text: string, onEvent: OnEvent): void {
  let end = 0
  for (const { text: data } of rawMembers(text.trimStart())) {
    end = text.indexOf(data, end) + data.length
    onEvent({ data, name: undefined, end, open: end === text.length })
  }
}

/** Reads AWS's binary event stream, and returns false if it is corrupt. A failure becomes an event named `error`. */
export function readAws(bytes: Buffer, onEvent: OnEvent): boolean {
  const { frames, corrupt } = readFrames(bytes)
  for (const { headers, payload, end } of frames) {
    const failure = headers.get(':exception-type') ?? headers.get(':error-code')
    const name = failure === undefined ? headers.get(':event-type') : 'error'
    let data = payload
    if (failure !== undefined) {
      const body = asFields(parsePruned(payload))
      const message = headers.get(':error-message') ?? (asString(body.message ?? body.Message) || payload)
      data = JSON.stringify({ type: failure, message })
    } else if (name === 'chunk') {
      // InvokeModel wraps each of the model's own events in base64.
      data = Buffer.from(asString(asFields(parsePruned(payload)).bytes), 'base64').toString() || payload
    }
    onEvent({ data, name, end, open: false })
  }
  return !corrupt
}

/** The body of a reply that was fetched again. A stream goes on from the last whole event of the one that was left. */
export function resumedBody(earlier: Buffer | undefined, later: Buffer): Buffer {
  const isStream = (bytes: Buffer): boolean => !/^\s*\{/.test(bytes.toString('latin1', 0, 16))
  if (!earlier || !isStream(earlier) || !isStream(later)) return later
  const end = Math.max(earlier.lastIndexOf('\n\n'), earlier.lastIndexOf('\r\n\r\n'), 0)
  return Buffer.concat([earlier.subarray(0, end), Buffer.from('\n\n'), later])
}
