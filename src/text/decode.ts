// The one place where a user's file becomes text: `encodingOf` names the encoding, and `TextDecoder` reads it.
// Only the naming is ours, since files without a BOM must keep reading the same and no detector does that. Of 24 short
// tables and prompts, chardet 2.2 misreads the 12 in UTF-16, and jschardet 4.1 three of the six in Windows-1252.
// `prompt()` ships in production, so nothing here imports Node.
import { orUndefined } from '../errors/or-undefined.js'

const SAVE_AS_UTF8 = 'Save it as UTF-8.'
const EXPORT_SHEET = 'Export the sheet as "CSV UTF-8" and use that file.'

/** Files that are not what their name says, by how they start, with each byte as one character. */
const NOT_TEXT: [start: string, problem: string][] = [
  ['PK\x03\x04', `is a spreadsheet (.xlsx, .ods), a Word file or a zip archive, not text. ${EXPORT_SHEET}`],
  ['\xd0\xcf\x11\xe0', `is an Excel (.xls) or Word file, not text. ${EXPORT_SHEET}`],
  ['\x1f\x8b', 'is compressed with gzip. Unpack it first.'],
  ['%PDF-', 'is a PDF, not text.'],
  ['{\\rtf', 'is rich text (RTF). Save it as plain text.'],
  ['PAR1\x15', 'is a Parquet file, not text. Export it as JSONL or CSV.'],
  ['\xff\xfe\0\0', `is UTF-32. ${SAVE_AS_UTF8}`],
  ['\0\0\xfe\xff', `is UTF-32. ${SAVE_AS_UTF8}`],
  ['version https://git-lfs.github.com/spec/', 'is a Git LFS pointer, not the file itself. Run `git lfs pull`.'],
  ['/annex/objects/', 'is a git-annex pointer, not the file itself. Run `git annex get`.'],
  ['\0GITCRYPT\0', 'is encrypted with git-crypt. Run `git-crypt unlock`.'],
]

const UTF8_SEQUENCE = /^\xef\xbb\xbf|[\xc2\xc3][\x80-\xbf]|[\xe0-\xf4][\x80-\xbf]{2}/
/** Unassigned bytes, Mac Roman's accents after a letter, or a word of high bytes as Cyrillic and CJK give. */
const OTHER_CODE_PAGE =
  /[\x81\x8d\x8f\x90\x9d]|[a-z][\x88\x8a\x8c\x8e\x9f]|[\xc0-\xff]{4}|(?:[\x81-\xff][\xa1-\xff]){3}/

/** Makes the error for a problem that follows the file's name, or its name and line. */
export type RefuseFile = (problem: string, line?: number) => Error

/** The encoding that a byte order mark names; undefined if there is none. */
export function markedEncoding([first, second, third]: Uint8Array): string | undefined {
  if (first === 0xef && second === 0xbb && third === 0xbf) return 'utf-8'
  return first === 0xff && second === 0xfe ? 'utf-16le' : first === 0xfe && second === 0xff ? 'utf-16be' : undefined
}

/** The encoding of a Unicode file that starts with these bytes. */
export function unicodeEncodingOf(bytes: Buffer, refuse: RefuseFile): string {
  const head = bytes.toString('latin1', 0, 4096)
  const problem = NOT_TEXT.find(([start]) => head.startsWith(start))?.[1]
  if (problem) throw refuse(problem)
  // In UTF-16 every ASCII character has a zero byte, always on the same side.
  const zeros = (side: number): number => [...head].filter((char, at) => char === '\0' && at % 2 === side).length
  const isSide = (side: number): boolean =>
    (head[side] === '\0' || zeros(side) >= head.length / 40) && zeros(side) > 4 * zeros(1 - side)
  return markedEncoding(bytes) ?? (isSide(1) ? 'utf-16le' : isSide(0) ? 'utf-16be' : 'utf-8')
}

/** The encoding of a whole file: UTF-8 or UTF-16, with or without a BOM, or Windows-1252. */
export function encodingOf(bytes: Buffer, refuse: RefuseFile): string {
  const encoding = unicodeEncodingOf(bytes, refuse)
  if (encoding !== 'utf-8' || process.getBuiltinModule('node:buffer').isUtf8(bytes)) return encoding
  const raw = bytes.toString('latin1')
  // Read as Windows-1252, such a file would give wrong letters without a word of warning.
  if (raw.includes('\0') || !(UTF8_SEQUENCE.test(raw) || OTHER_CODE_PAGE.test(raw))) return 'windows-1252'
  const problem = `the encoding is not UTF-8, UTF-16 or Windows-1252, or the file mixes them. ${SAVE_AS_UTF8}`
  throw refuse(problem, firstBadLine(bytes, 'utf-8'))
}

/** The line on which bytes first fail to be text in an encoding. */
export function firstBadLine(bytes: Uint8Array, encoding: string): number {
  const text = new TextDecoder(encoding).decode(bytes).replace(/^\ufffd+/, '')
  return text.slice(0, text.indexOf('\ufffd') + 1).split(/\r\n|\r|\n/).length
}

/** Bytes as text, with any BOM; undefined if they are not whole in this encoding. */
export function decode(bytes: Uint8Array, encoding: string): string | undefined {
  // Without `stream`, several Node releases decode Windows-1252 as Latin-1, which lacks `€` and curly quotes.
  const stream = encoding === 'windows-1252'
  return orUndefined(() => new TextDecoder(encoding, { fatal: true, ignoreBOM: true }).decode(bytes, { stream }))
}

/** The text of a file that an agent made; undefined if it is binary. */
export function textIfAny(bytes: Uint8Array, encoding = 'utf-8'): string | undefined {
  const text = decode(bytes, encoding)
  return text?.includes('\0') ? undefined : text
}

/** The text of a file that a person saved. Line endings are kept. */
export function decodeText(bytes: Buffer, refuse: RefuseFile): string {
  const text = decode(bytes, encodingOf(bytes, refuse))
  if (text === undefined) throw refuse(`looks like UTF-16 but is cut short or damaged. ${SAVE_AS_UTF8}`)
  if (text.includes('\0')) throw refuse('is not a text file: it holds NUL bytes.')
  // A tool that adds a BOM does not always notice that one is there.
  return text.replace(/^\ufeff+/, '')
}
