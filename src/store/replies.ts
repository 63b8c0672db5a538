// The provider's replies, byte for byte. Each is a line of JSON that states its length, then the bytes, then a
// newline, so the file can be searched as text and still holds binary streams.
import { join } from 'node:path'
import { isObject, tryParse } from '../record/raw-json.js'
import { readStored } from './files.js'

/** The file in an attempt's folder. */
export const REPLIES_FILE = 'replies.raw'

/** One HTTP reply. A call that was retried has several; the last is its answer. */
export interface RawReply {
  /** The list that holds the call, and its index there. */
  list: 'llm_calls' | 'judge_calls'
  call: number
  status: number
  content_type: string | null
  body: Buffer
}

const NEWLINE = Buffer.from('\n')

/** One entry of a framed file. */
export function frame(head: object, body: Buffer): Buffer {
  return Buffer.concat([Buffer.from(`${JSON.stringify({ ...head, bytes: body.length })}\n`), body, NEWLINE])
}

/** The entries of a framed file, up to the first that is torn or damaged; `whole` says that there is none. */
export function readFrames<Head>(bytes: Buffer): { frames: (Head & { body: Buffer })[]; whole: boolean } {
  const frames: (Head & { body: Buffer })[] = []
  let at = 0
  while (at < bytes.length) {
    const start = bytes.indexOf(10, at) + 1
    const parsed = start === 0 ? undefined : tryParse(bytes.toString('utf8', at, start))
    if (!isObject(parsed)) break
    const { bytes: length, ...head } = parsed
    if (typeof length !== 'number' || length < 0 || bytes[start + length] !== 10) break
    frames.push({ ...(head as Head), body: bytes.subarray(start, start + length) })
    at = start + length + 1
  }
  return { frames, whole: at === bytes.length }
}

/** The replies kept in an attempt's folder. */
export function readReplies(folder: string): RawReply[] {
  const bytes = readStored(join(folder, REPLIES_FILE))
  return bytes ? readFrames<RawReply>(bytes).frames : []
}
