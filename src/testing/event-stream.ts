import { crc32 } from 'node:zlib'

const STRING_HEADER = 7

/** One frame of AWS's binary event stream: two lengths, their CRC, headers, payload, and a CRC of it all. */
export function eventFrame(headers: Record<string, string>, payload: object): Uint8Array {
  const head = Buffer.concat(
    Object.entries(headers).flatMap(([name, value]) => [
      Buffer.of(name.length),
      Buffer.from(name),
      Buffer.of(STRING_HEADER, value.length >> 8, value.length & 0xff),
      Buffer.from(value),
    ]),
  )
  const frame = Buffer.concat([Buffer.alloc(12), head, Buffer.from(JSON.stringify(payload)), Buffer.alloc(4)])
  frame.writeUInt32BE(frame.length, 0)
  frame.writeUInt32BE(head.length, 4)
  frame.writeUInt32BE(crc32(frame.subarray(0, 8)), 8)
  frame.writeUInt32BE(crc32(frame.subarray(0, -4)), frame.length - 4)
  return frame
}
