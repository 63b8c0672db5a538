import { decode } from './decode.js'

/** Text as bytes, in an encoding that `encodingOf` names. `lacks` makes the error for a character that it has not. */
export function encodeText(text: string, encoding: string, lacks: (char: string) => Error = RangeError): Buffer {
  if (encoding === 'utf-16be') return Buffer.from(text, 'utf16le').swap16()
  if (encoding !== 'windows-1252') return Buffer.from(text, encoding as BufferEncoding)
  const characters = decode(Uint8Array.from(Array(256).keys()), encoding) ?? ''
  const lacking = [...text].find((char) => !characters.includes(char))
  if (lacking) throw lacks(lacking)
  return Buffer.from(Array.from(text, (char) => characters.indexOf(char)))
}
