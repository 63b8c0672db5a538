import {
  copyFileSync,
  cpSync,
  existsSync,
  linkSync,
  mkdirSync,
  readFileSync,
  renameSync,
  rmSync,
  writeFileSync,
} from 'node:fs'
import { dirname } from 'node:path'
import { threadId } from 'node:worker_threads'
import { gunzipSync } from 'node:zlib'
import type { ZodType } from 'zod'
import { isUserError, UserError } from '../errors/user-error.js'
import { isObject } from '../json/raw.js'
import { FORMAT_VERSION } from '../record/blank.js'
import { messageOf } from '../record/storable.js'
import { oneLine } from '../text/format.js'

/** The `code` of a Node error. */
export function codeOf(error: unknown): string | undefined {
  return (error as NodeJS.ErrnoException | undefined)?.code
}

/** A failure to write, as users should read it. */
export function writeFailure(path: string, error: unknown): UserError {
  if (isUserError(error)) return error
  const full = codeOf(error) === 'ENOSPC' || codeOf(error) === 'EDQUOT'
  const fix = full
    ? 'The disk is full: free some space, for example with `runrecord prune --drop-after <days>`'
    : 'Make that folder writable'
  return new UserError(
    `Cannot write ${path} (${messageOf(error)}). ${fix}, or set AGENT_EVAL_RUNS_DIR to another folder.`,
    'cannot_write',
  )
}

/** Makes a file at `path`, and its folder if that turns out to be missing, which is rare. */
export function inFolder<Result>(path: string, make: () => Result): Result {
  try {
    return make()
  } catch (error) {
    if (codeOf(error) !== 'ENOENT') throw error
    mkdirSync(dirname(path), { recursive: true })
    return make()
  }
}

/** Where a file is written before it takes its name. */
export const temporaryName = (path: string): string => `${path}.${process.pid}-${threadId}.tmp`

/** Replaces a file in one step, with `data` as it is. It is for the user's own files: stored ones go through `write.ts`. */
export function writeAtomic(path: string, data: string | Uint8Array | ((temporary: string) => void)): void {
  const temporary = temporaryName(path)
  try {
    inFolder(path, () => (typeof data === 'function' ? data(temporary) : writeFileSync(temporary, data)))
    renameSync(temporary, path)
  } catch (error) {
    if (codeOf(error) !== 'ENOTDIR' && codeOf(error) !== 'EEXIST') rmSync(temporary, { force: true })
    throw writeFailure(path, error)
  }
}

/** A file's bytes, or its text; undefined if it does not exist. */
export function readIfThere(path: string): Buffer | undefined
export function readIfThere(path: string, encoding: 'utf8'): string | undefined
export function readIfThere(path: string, encoding?: 'utf8'): Buffer | string | undefined {
  try {
    return readFileSync(path, encoding)
  } catch (error) {
    if (codeOf(error) === 'ENOENT' || codeOf(error) === 'ENOTDIR') return undefined
    throw new UserError(`Cannot read ${path} (${messageOf(error)}).`)
  }
}

/** A stored file's bytes, also after `prune` compressed it to `<path>.gz`; undefined if there is neither. */
export function readStored(path: string): Buffer | undefined {
  const plain = readIfThere(path)
  if (plain) return plain
  const packed = readIfThere(`${path}.gz`)
  try {
    return packed && gunzipSync(packed)
  } catch (error) {
    throw damaged(`${path}.gz`, messageOf(error))
  }
}

/** The error for a stored file that cannot be understood. */
export function damaged(place: string, why: string): UserError {
  // A parser's message quotes the damaged bytes.
  return new UserError(`${place} is damaged (${oneLine(why, 200)}). Restore it from a copy, or remove it.`, 'damaged')
}

/** Refuses what a newer release wrote. */
export function checkVersion(version: unknown, place: string): void {
  if (typeof version !== 'number') throw damaged(place, 'it has no format_version')
  if (version > FORMAT_VERSION) {
    throw new UserError(
      `${place} has format version ${version}, and this vitest-runrecord reads up to ${FORMAT_VERSION}. ` +
        'Upgrade it: npm install --save-dev vitest-runrecord@latest',
      'newer_format',
    )
  }
}

/** Parses one of our JSON documents, checking its format version. */
export function parseStored<Shape>(bytes: Buffer | string, place: string): Shape {
  let value: unknown
  try {
    value = JSON.parse(bytes.toString())
  } catch (error) {
    throw damaged(place, messageOf(error))
  }
  checkVersion(isObject(value) ? value.format_version : undefined, place)
  return value as Shape
}

/** Copies a file or a folder, unless it is missing. Files that are at `to` already stay as they are. */
export function copyIfThere(from: string, to: string): void {
  if (existsSync(from)) cpSync(from, to, { recursive: true, force: false, verbatimSymlinks: true })
}

/** One of our JSON documents, checked against its schema; undefined if the file does not exist. */
export function readChecked<Value>(path: string, schema: ZodType<Value>): Value | undefined {
  const bytes = readIfThere(path)
  if (!bytes) return undefined
  const { data, error } = schema.safeParse(parseStored(bytes, path))
  if (error) throw damaged(path, `${error.issues[0]?.path.join('.')} is missing or of the wrong type`)
  return data
}

/** Gives a file a second name, or a copy where the file system has no links. */
export function linkOrCopy(from: string, to: string): void {
  try {
    linkSync(from, to)
  } catch {
    copyFileSync(from, to)
  }
}
