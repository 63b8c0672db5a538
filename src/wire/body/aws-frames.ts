// AWS's event stream. A frame is its length, its headers' length and a checksum (four bytes each, big-endian),
// then headers, payload and another checksum. Checksums are left to the SDK, which fails the call on a bad one.

/** One message of the stream. */
export interface Frame {
  /** The headers whose values are strings. */
  headers: Map<string, string>
  payload: string
  /** How many bytes of the stream had arrived with this frame. */
  end: number
}

const PRELUDE = 12
const CHECKSUM = 4
const STRING = 7
/** A header value's size by its type. Null types, bytes and string, start with their own two-byte length. */
const VALUE_SIZES = [0, 0, 1, 2, 4, 8, null, null, 8, 16]

/** The whole frames in `bytes`. `corrupt` means that reading stopped at bytes that are no frame, not at a cut. */
export function readFrames(bytes: Buffer): { frames: Frame[]; corrupt: boolean } {
  const frames: Frame[] = []
  let at = 0
  while (at + PRELUDE <= bytes.length) {
    const end = at + bytes.readUInt32BE(at)
    const payloadStart = at + PRELUDE + bytes.readUInt32BE(at + 4)
    if (payloadStart + CHECKSUM > end) return { frames, corrupt: true }
    if (end > bytes.length) break
    const headers = readHeaders(bytes, at + PRELUDE, payloadStart)
    if (!headers) return { frames, corrupt: true }
    frames.push({ headers, payload: bytes.toString('utf8', payloadStart, end - CHECKSUM), end })
    at = end
  }
  return { frames, corrupt: false }
}

function readHeaders(bytes: Buffer, start: number, end: number): Map<string, string> | undefined {
  const headers = new Map<string, string>()
  let at = start
  while (at < end) {
    const typeAt = at + 1 + bytes.readUInt8(at)
    if (typeAt >= end) return undefined
    const type = bytes.readUInt8(typeAt)
    const size = VALUE_SIZES[type]
    if (size === undefined) return undefined
    const valueEnd = size === null ? typeAt + 3 + bytes.readUInt16BE(typeAt + 1) : typeAt + 1 + size
    if (valueEnd > end) return undefined
    if (type === STRING)
      headers.set(bytes.toString('utf8', at + 1, typeAt), bytes.toString('utf8', typeAt + 3, valueEnd))
    at = valueEnd
  }
  return headers
}
