// The provider's replies, byte for byte. Each is a line of JSON that states its length and checksum, then the
// bytes, then a newline, so the file can be searched as text and still holds binary streams.

import { join } from 'node:path'
import { crc32 } from 'node:zlib'
import { isObject, tryParse } from '../json/raw.js'
import type { CallList } from '../record/call-lists.js'
import { damaged, readStored } from './files.js'
import { IN_ATTEMPT } from './layout.js'

/** One HTTP reply. A call that was retried has several; the last is its answer. A tool's recording is kept as one too. */
export interface StoredReply {
  /** The list that holds the call, and its index there. */
  list: CallList | 'tool_calls'
  call: number
  status: number
  content_type: string | null
  /** The few others that a client or a price depends on, if it has any. */
  headers?: Record<string, string> | undefined
  body: Buffer
}

const NEWLINE = Buffer.from('\n')

const checksum = (head: string, ...body: Buffer[]): number => body.reduce((sum, part) => crc32(part, sum), crc32(head))

/** One entry of a framed file, in parts. */
export function frameParts(head: object, ...body: Buffer[]): Buffer[] {
  const [json, bytes] = [JSON.stringify(head), body.reduce((total, part) => total + part.length, 0)]
  const line = `${json.slice(0, -1)}${json === '{}' ? '' : ','}"bytes":${bytes},"crc32":${checksum(json, ...body)}}\n`
  return [Buffer.from(line), ...body, NEWLINE]
}

/** One entry of a framed file. */
export function frame(head: object, body: Buffer): Buffer {
  return Buffer.concat(frameParts(head, body))
}

/** The entries of a framed file, up to the first that is torn or damaged; `whole` says that there is none. */
export function readFrames<Head>(bytes: Buffer): { frames: (Head & { body: Buffer })[]; whole: boolean } {
  const frames: (Head & { body: Buffer })[] = []
  let at = 0
  while (at < bytes.length) {
    const start = bytes.indexOf(10, at) + 1
    const parsed = start === 0 ? undefined : tryParse(bytes.toString('utf8', at, start))
    if (!isObject(parsed)) break
    const { bytes: length, crc32: stated, ...head } = parsed
    if (typeof length !== 'number' || length < 0 || bytes[start + length] !== 10) break
    const body = bytes.subarray(start, start + length)
    if (stated !== undefined && stated !== checksum(JSON.stringify(head), body)) break
    frames.push({ ...(head as Head), body })
    at = start + length + 1
  }
  return { frames, whole: at === bytes.length }
}

/** The replies in the bytes of a `replies.raw`. Damage is refused, since replay would hand it to the agent. */
export function parseReplies(bytes: Buffer, path: string): StoredReply[] {
  const { frames, whole } = readFrames<StoredReply>(bytes)
  if (whole && frames.length > 0 && frames.every(({ status }) => Number.isInteger(status))) return frames
  throw damaged(path, 'a reply is cut short or altered')
}

/** The replies kept in an attempt's folder. */
export function readReplies(folder: string): StoredReply[] {
  const path = join(folder, IN_ATTEMPT.replies)
  const bytes = readStored(path)
  return bytes ? parseReplies(bytes, path) : []
}
