// A streamed reply spells a key over several events, a few characters in each.
import { crc32 } from 'node:zlib'
import { isObject, stringEnd, tryParse } from '../json/raw.js'
import { readFrames } from '../wire/body/aws-frames.js'
import { secrets } from './credentials.js'
import { findSecrets, lookForSecrets, type Replacement, replaceIn, withoutSecrets } from './redact.js'

/** The number of the block or tool call that an event adds to, or the start of a field in which a protocol streams text. */
const FIELD =
  /"(?:(?:output_index|index|contentBlockIndex)":\s*(\d+)|(content|text|delta|partial_json|arguments|input|stringValue|thinking|reasoning|reasoning_content|refusal|transcript|response|token|completion|generation|outputText)":\s*")/g

/** Puts the mark where a credential begins, and empties the rest of it, so that the events add up to the record's text. */
function redactEvents(text: string): string {
  lookForSecrets(text)
  if (secrets.length === 0) return text
  const streams = new Map<string, [start: number, end: number][]>()
  let block = '0'
  for (const { 0: head, 1: number, 2: field, index } of text.matchAll(FIELD)) {
    block = number ?? block
    if (!field) continue
    const piece: [number, number] = [index + head.length, stringEnd(text, index + head.length - 1) - 1]
    if (!streams.get(block + field)?.push(piece)) streams.set(block + field, [piece])
  }
  const changes: Replacement[] = []
  for (const pieces of streams.values()) {
    for (const found of pieces.length > 1 ? findSecrets(pieces.map((piece) => text.slice(...piece)).join('')) : []) {
      let at = 0
      for (const [start, end] of pieces) {
        const [from, to] = [Math.max(found.start - at, 0), Math.min(found.end - at, end - start)]
        if (from < to) changes.push({ start: start + from, end: start + to, text: found.start >= at ? found.text : '' })
        at += end - start
      }
    }
  }
  changes.sort((a, b) => a.start - b.start)
  return withoutSecrets(replaceIn(text, changes))
}

/** AWS's frames state their length and checksums, and those of `InvokeModel` hold their event in base64. */
function redactFrames(body: Buffer): Buffer {
  const frames = readFrames(body).frames.map(({ payload, end }) => {
    const outer = payload.includes('"bytes"') ? tryParse(payload) : undefined
    const wrapped = isObject(outer) && typeof outer.bytes === 'string' ? outer.bytes : undefined
    return { end, wrapped, event: wrapped === undefined ? payload : Buffer.from(wrapped, 'base64').toString() }
  })
  const torn = body.toString('latin1', frames.at(-1)?.end ?? 0)
  // JSON has no bare NUL, so the last part alone can hold one.
  const all = [...frames.map(({ event }) => event), torn].join('\0')
  const clean = redactEvents(all)
  if (clean === all) return body
  const events = clean.split('\0')
  const rebuilt = frames.map(({ wrapped }, at) => {
    const start = frames[at - 1]?.end ?? 0
    const event = Buffer.from(events[at] ?? '')
    const payload = wrapped === undefined ? event : Buffer.from(JSON.stringify({ bytes: event.toString('base64') }))
    const frame = Buffer.concat([
      body.subarray(start, start + 12 + body.readUInt32BE(start + 4)),
      payload,
      Buffer.alloc(4),
    ])
    frame.writeUInt32BE(frame.length, 0)
    frame.writeUInt32BE(crc32(frame.subarray(0, 8)), 8)
    frame.writeUInt32BE(crc32(frame.subarray(0, -4)), frame.length - 4)
    return frame
  })
  return Buffer.concat([...rebuilt, Buffer.from(events.slice(frames.length).join('\0'), 'latin1')])
}

/** A reply's body as it may be written. The client that asked for it can still read it. */
export function redactReply(body: Buffer, contentType: string | null): Buffer {
  if (contentType?.includes('amazon.eventstream')) return redactFrames(body)
  const text = body.toString('latin1')
  const clean = redactEvents(text)
  return clean === text ? body : Buffer.from(clean, 'latin1')
}
