import { isUtf8 } from 'node:buffer'
import { readFileSync, statSync } from 'node:fs'
import { isUserError, UserError } from '../errors/user-error.js'
import { nearPath } from '../paths/paths.js'
import { printable } from './format.js'

const SAVE_AS_UTF8 = 'Save it as UTF-8.'
const EXPORT_SHEET = 'Export the sheet as "CSV UTF-8" and use that file.'

/** What a file is, by its first bytes in hex. */
const NOT_TEXT: [magic: string, problem: string][] = [
  ['504b0304', `is a spreadsheet (.xlsx, .ods) or a zip archive, not text. ${EXPORT_SHEET}`],
  ['d0cf11e0', `is an Excel (.xls) or Word file, not text. ${EXPORT_SHEET}`],
  ['1f8b', 'is compressed with gzip. Unpack it first.'],
  ['255044462d', 'is a PDF, not text.'],
  ['7b5c727466', 'is rich text (RTF). Save it as plain text.'],
  ['fffe0000', `is UTF-32. ${SAVE_AS_UTF8}`],
  ['0000feff', `is UTF-32. ${SAVE_AS_UTF8}`],
]

/** Bytes 0x80 to 0x9f of Windows-1252. Several Node releases decode that label as Latin-1, which lacks them. */
const WINDOWS_1252 = '€\x81‚ƒ„…†‡ˆ‰Š‹Œ\x8dŽ\x8f\x90‘’“”•–—˜™š›œ\x9džŸ'
const UTF8_SEQUENCE = /[\xc2\xc3][\x80-\xbf]|[\xe0-\xf4][\x80-\xbf]{2}/
/** Unassigned bytes, Mac Roman's accents after a letter, or a word of high bytes as Cyrillic and CJK give. */
const OTHER_CODE_PAGE =
  /[\x81\x8d\x8f\x90\x9d]|[a-z][\x88\x8a\x8c\x8e\x9f]|[\xc0-\xff]{4}|(?:[\x81-\xff][\xa1-\xff]){3}/

/** A path for a message: relative to the working folder if it is inside it, with `:line` if one is known. */
export function placeOf(path: string, line: number | null = null): string {
  return printable(line === null ? nearPath(path) : `${nearPath(path)}:${line}`)
}

/** A size for a message, such as `64 MB`. */
export function byteSize(bytes: number): string {
  if (bytes >= 2 ** 20) return `${Math.ceil((bytes / 2 ** 20) * 10) / 10} MB`
  return bytes >= 1024 ? `${Math.ceil(bytes / 1024)} KB` : `${bytes} bytes`
}

/**
 * A text file as people save it: UTF-8 or UTF-16, with or without a BOM, or Windows-1252. Line endings are kept.
 * Anything else, and a file over `maxBytes`, is a `UserError`.
 */
export function readTextFile(path: string, { maxBytes }: { maxBytes: number }): string {
  const bytes = readBytes(path, maxBytes)
  const start = bytes.toString('hex', 0, 8)
  const problem = NOT_TEXT.find(([magic]) => start.startsWith(magic))?.[1]
  if (problem) throw new UserError(`${placeOf(path)} ${problem}`)
  const text = decode(bytes, start, path)
  if (text.includes('\0')) throw new UserError(`${placeOf(path)} is not a text file: it holds NUL bytes.`)
  // A tool that adds a BOM does not always notice that one is there.
  return text.replace(/^\ufeff+/, '')
}

function readBytes(path: string, maxBytes: number): Buffer {
  const refuse = (problem: string) => new UserError(`${placeOf(path)} ${problem}`)
  try {
    const stats = statSync(path)
    if (stats.isDirectory()) throw refuse('is a folder. Name a file in it.')
    if (!stats.isFile()) throw refuse('is not a regular file. Save its content to a file first.')
    if (stats.size > maxBytes) {
      throw refuse(`is ${byteSize(stats.size)}, over the limit of ${byteSize(maxBytes)}. Split it into smaller files.`)
    }
    return readFileSync(path)
  } catch (error) {
    if (isUserError(error)) throw error
    const { code } = error as NodeJS.ErrnoException
    throw refuse(
      code === 'ENOENT' || code === 'ENOTDIR' ? 'does not exist. Check the path.' : `cannot be read (${code}).`,
    )
  }
}

function decode(bytes: Buffer, start: string, path: string): string {
  const utf16 = start.startsWith('fffe') ? 'utf-16le' : start.startsWith('feff') ? 'utf-16be' : unmarkedUtf16(bytes)
  if (utf16) {
    try {
      return new TextDecoder(utf16, { fatal: true }).decode(bytes)
    } catch {
      throw new UserError(`${placeOf(path)} looks like UTF-16 but is cut short or damaged. ${SAVE_AS_UTF8}`)
    }
  }
  if (isUtf8(bytes) || bytes.includes(0)) return bytes.toString('utf8')

  const latin1 = bytes.toString('latin1')
  // Read as Windows-1252, such a file would give wrong letters without a word of warning.
  if (start.startsWith('efbbbf') || UTF8_SEQUENCE.test(latin1) || OTHER_CODE_PAGE.test(latin1)) {
    const line = latin1.split(/\r\n|\r|\n/).findIndex((text) => !isUtf8(Buffer.from(text, 'latin1'))) + 1
    throw new UserError(
      `${placeOf(path, line)}: the encoding is not UTF-8, UTF-16 or Windows-1252, or the file mixes them. ${SAVE_AS_UTF8}`,
    )
  }
  return latin1.replace(/[\x80-\x9f]/g, (char) => WINDOWS_1252.charAt(char.charCodeAt(0) - 0x80))
}

/** In UTF-16 every ASCII character has a zero byte, always on the same side. */
function unmarkedUtf16(bytes: Buffer): 'utf-16le' | 'utf-16be' | null {
  const length = Math.min(bytes.length, 4096)
  let [even, odd] = [0, 0]
  for (let at = 0; at + 1 < length; at += 2) {
    if (bytes[at] === 0) even++
    if (bytes[at + 1] === 0) odd++
  }
  if (Math.max(even, odd) < length / 40) return null
  return odd > even * 4 ? 'utf-16le' : even > odd * 4 ? 'utf-16be' : null
}
