// Reading folders that an agent has been at work in: no link is followed, and no file is held in memory whole.
import { createHash } from 'node:crypto'
import { closeSync, constants, lstatSync, mkdirSync, openSync, readdirSync, readSync, type Stats } from 'node:fs'
import { dirname, join } from 'node:path'
import { writeAll } from '../store/files.js'
import { Redactor } from './redactor.js'

/** The folders, files and links under `root` but for git's own, by their paths with forward slashes, parents first. */
export function entriesUnder(
  root: string,
  onError: (path: string, error: unknown) => void,
  skips: (path: string) => boolean = () => false,
): Map<string, Stats> {
  const entries = new Map<string, Stats>()
  const visit = (path: string): void => {
    try {
      const stats = lstatSync(join(root, path), { throwIfNoEntry: path !== '' })
      if (path !== '' && stats && (stats.isDirectory() || stats.isFile() || stats.isSymbolicLink()))
        entries.set(path, stats)
      for (const name of stats?.isDirectory() ? readdirSync(join(root, path)).sort() : []) {
        const inner = path === '' ? name : `${path}/${name}`
        if (name !== '.git' && !skips(inner)) visit(inner)
      }
    } catch (error) {
      onError(path, error)
    }
  }
  visit('')
  return entries
}

function eachChunk(path: string, take: (chunk: Buffer) => void): void {
  const fd = openSync(path, constants.O_RDONLY | constants.O_NOFOLLOW)
  try {
    const buffer = Buffer.allocUnsafe(1 << 16)
    for (let size = readSync(fd, buffer); size > 0; size = readSync(fd, buffer)) take(buffer.subarray(0, size))
  } finally {
    closeSync(fd)
  }
}

/** The SHA-256 of a file of any size. */
export function hashOfFile(path: string): string {
  const hash = createHash('sha256')
  eachChunk(path, (chunk) => hash.update(chunk))
  return hash.digest('hex')
}

/** Copies a file into a run, without the credentials in it. */
export function copyRedacted(from: string, to: string): void {
  mkdirSync(dirname(to), { recursive: true })
  const fd = openSync(to, 'w')
  try {
    const redactor = new Redactor()
    eachChunk(from, (chunk) => writeAll(fd, redactor.push(chunk)))
    writeAll(fd, redactor.end())
  } finally {
    closeSync(fd)
  }
}
