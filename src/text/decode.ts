// The one place where a user's file becomes text. `prompt()` ships in production, so nothing here needs Node.
// `TextDecoder` does the work, but has to be told the encoding, and no detector serves for that: chardet 2.2 takes
// UTF-16 without a BOM for Latin-1.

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

function asCharacters(bytes: Uint8Array): string {
  return new TextDecoder('utf-16le').decode(Uint16Array.from(bytes))
}

/** A strict decoder for a UTF-8 or UTF-16 file that starts with these bytes. */
export function decoderFor(bytes: Uint8Array, refuse: RefuseFile): TextDecoder {
  const head = asCharacters(bytes.subarray(0, 4096))
  const problem = NOT_TEXT.find(([start]) => head.startsWith(start))?.[1]
  if (problem) throw refuse(problem)
  // In UTF-16 every ASCII character has a zero byte, always on the same side.
  const zeros = (side: number): number => [...head].filter((char, at) => char === '\0' && at % 2 === side).length
  const isSide = (side: number): boolean =>
    (head[side] === '\0' || zeros(side) >= head.length / 40) && zeros(side) > 4 * zeros(1 - side)
  const isLittle = head.startsWith('\xff\xfe') || (!head.startsWith('\xfe\xff') && isSide(1))
  return new TextDecoder(isLittle ? 'utf-16le' : head.startsWith('\xfe\xff') || isSide(0) ? 'utf-16be' : 'utf-8', {
    fatal: true,
  })
}

/** The line on which bytes first fail to be text in an encoding. */
export function firstBadLine(bytes: Uint8Array, encoding: string): number {
  const text = new TextDecoder(encoding).decode(bytes).replace(/^\ufffd+/, '')
  return text.slice(0, text.indexOf('\ufffd') + 1).split(/\r\n|\r|\n/).length
}

/** A file's text: UTF-8 or UTF-16, with or without a BOM, or Windows-1252. Line endings are kept. */
export function decodeText(bytes: Uint8Array, refuse: RefuseFile): string {
  const decoder = decoderFor(bytes, refuse)
  let text: string
  try {
    text = decoder.decode(bytes)
  } catch {
    if (decoder.encoding !== 'utf-8') throw refuse(`looks like UTF-16 but is cut short or damaged. ${SAVE_AS_UTF8}`)
    const raw = asCharacters(bytes)
    // Read as Windows-1252, such a file would give wrong letters without a word of warning.
    if (!raw.includes('\0') && (UTF8_SEQUENCE.test(raw) || OTHER_CODE_PAGE.test(raw))) {
      const problem = `the encoding is not UTF-8, UTF-16 or Windows-1252, or the file mixes them. ${SAVE_AS_UTF8}`
      throw refuse(problem, firstBadLine(bytes, 'utf-8'))
    }
    // Without `stream`, several Node releases decode this label as Latin-1, which lacks `€` and curly quotes.
    text = new TextDecoder('windows-1252').decode(bytes, { stream: true })
  }
  if (text.includes('\0')) throw refuse('is not a text file: it holds NUL bytes.')
  // A tool that adds a BOM does not always notice that one is there.
  return text.replace(/^\ufeff+/, '')
}
