// Looks at paths that may be missing, unreadable or no paths at all. Nothing here throws.
import { closeSync, openSync, readFileSync, readSync, type Stats, statSync } from 'node:fs'
import { orUndefined } from '../errors/or-undefined.js'

/** What is at a path, with links followed. */
export const statOf = (path: string): Stats | undefined => orUndefined(() => statSync(path))

/** Whether a path leads to a regular file. */
export const isFile = (path: string): boolean => statOf(path)?.isFile() === true

/** Whether a path leads to a folder. */
export const isFolder = (path: string): boolean => statOf(path)?.isDirectory() === true

/** A regular file's bytes, unless it has more than `maxBytes`. */
export function readSmallFile(path: string, maxBytes: number): Buffer | undefined {
  const stats = statOf(path)
  return stats?.isFile() && stats.size <= maxBytes ? orUndefined(() => readFileSync(path)) : undefined
}

/** The start of a regular file, with each byte as one character. */
export function startOfFile(path: string, bytes: number): string | undefined {
  const fd = isFile(path) ? orUndefined(() => openSync(path, 'r')) : undefined
  if (fd === undefined) return undefined
  const start = Buffer.alloc(bytes)
  const length = orUndefined(() => readSync(fd, start)) ?? 0
  closeSync(fd)
  return start.toString('latin1', 0, length)
}
