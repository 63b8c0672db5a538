import { readFileSync, statSync } from 'node:fs'
import { isUserError, UserError } from '../errors/user-error.js'
import { nearPath } from '../paths/paths.js'
import { decodeText, type RefuseFile } from './decode.js'
import { printable } from './format.js'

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
  return decodeText(readBytes(path, maxBytes), refuserOf(path))
}

/** Makes the errors that name a file. */
export function refuserOf(path: string): RefuseFile {
  return (problem, line) => new UserError(`${placeOf(path, line)}${line ? ':' : ''} ${problem}`)
}

function readBytes(path: string, maxBytes: number): Buffer {
  const refuse = refuserOf(path)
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
