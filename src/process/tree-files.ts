// Reading folders that an agent has been at work in: no link is followed, and no file is held in memory whole.

import { createHash } from 'node:crypto'
import { lstatSync, readdirSync, type Stats } from 'node:fs'
import { join } from 'node:path'
import { chunksOf } from '../store/lines.js'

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

/** The SHA-256 of a file of any size. */
export function hashOfFile(path: string): string {
  const hash = createHash('sha256')
  for (const chunk of chunksOf(path)) hash.update(chunk)
  return hash.digest('hex')
}
