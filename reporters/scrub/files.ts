// Files of no known format: logs, prompts, artifacts. What cannot be read as text is left out.

import { gunzipSync, gzipSync } from 'node:zlib'
import { orUndefined } from '../../src/errors/or-undefined.js'
import { sha256 } from '../../src/json/hash.js'
import { isObject, tryParse } from '../../src/json/raw.js'
import { COLLECTED, COMMAND_LOGS, IN_ATTEMPT, IN_FROZEN_SET, IN_RUN } from '../../src/store/layout.js'
import { frame, readFrames, type StoredReply } from '../../src/store/replies.js'
import { markedEncoding, textIfAny } from '../../src/text/decode.js'
import { encodeText } from '../../src/text/encode.js'
import type { Scrubber } from './scrubber.js'

/** A file is scrubbed as one string, and V8's longest is about twice this. */
export const MOST_BYTES = 2 ** 28

/** Names that readers of a run look for. */
const OWN_NAMES = new Set([...COMMAND_LOGS, ...COLLECTED, IN_ATTEMPT.error, IN_RUN.prompts, IN_FROZEN_SET.files])
const HASH = /^[0-9a-f]{64}(?:\.txt)?$/

/** A relative path with each name scrubbed by itself, so that it keeps its depth. */
export function scrubPath(path: string, scrubber: Scrubber): string {
  const names = path.split('/').map((name) => {
    const clean = OWN_NAMES.has(name) || HASH.test(name) ? name : scrubber.text(name).replaceAll('/', '_')
    return clean !== name && Buffer.byteLength(clean) > 255
      ? `${clean.slice(0, 60)}~${sha256(clean).slice(0, 10)}`
      : clean
  })
  return names.join('/')
}

/** A file's content, scrubbed, in the encoding and compression that it had; undefined if it is not text. */
export function scrubBytes(bytes: Buffer, scrubber: Scrubber, packed = false): Buffer | undefined {
  if (bytes[0] === 0x1f && bytes[1] === 0x8b) {
    const plain = packed ? undefined : gunzipped(bytes)
    const clean = plain && scrubBytes(plain, scrubber, true)
    return clean && gzipSync(clean)
  }
  // Nothing is guessed, since a binary that was misread as text would keep its secrets.
  const encoding = markedEncoding(bytes) === 'utf-16le' ? 'utf-16le' : 'utf-8'
  const text = textIfAny(bytes, encoding)
  // A PDF can be all ASCII and still hold its text in an encoding of its own.
  if (text === undefined || text.startsWith('%PDF-')) return undefined
  const mark = text.startsWith('\ufeff') ? '\ufeff' : ''
  return encodeText(mark + scrubber.text(text.slice(mark.length)), encoding)
}

/** The content of a gzip file; undefined if it is damaged or too large. */
export function gunzipped(bytes: Buffer): Buffer | undefined {
  return orUndefined(() => gunzipSync(bytes, { maxOutputLength: MOST_BYTES }))
}

/**
 * A `replies.raw` in which replies that are one JSON object are scrubbed, and the others have no body. A stream, like a
 * list of log probabilities, holds its text in pieces that no pattern matches.
 */
export function scrubReplies(bytes: Buffer, scrubber: Scrubber, path: string): Buffer {
  const { frames, whole } = readFrames<StoredReply>(bytes)
  if (!whole) scrubber.leaveOut('damaged or unfinished files', path)
  const entries = frames.map(({ list, call, status, content_type, body }) => {
    const head = { list, call, status, content_type: content_type && scrubber.text(content_type) }
    const text = body.toString()
    if (isObject(tryParse(text)) && !/"logprobs(?:Result)?":\s*(?:\{|\[\s*\{)/.test(text))
      return frame(head, Buffer.from(scrubber.text(text)))
    scrubber.leaveOut('raw replies that are streamed or not JSON (the record has their content)', path)
    return frame({ ...head, left_out: true }, Buffer.alloc(0))
  })
  return Buffer.concat(entries)
}
