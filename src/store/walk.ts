import { type Dirent, readdirSync } from 'node:fs'
import { join } from 'node:path'
import { orUndefined } from '../errors/or-undefined.js'
import { holdsAgentFiles, holdsRecord, IN_RUN, isLaterAttempt } from './layout.js'
import { isJournalled } from './recovery.js'

/** A folder's entries in a steady order, with `trial-2` before `trial-10`; none if it cannot be read. */
export function entriesOf(folder: string): Dirent[] {
  const key = (entry: Dirent): string => entry.name.replace(/\d+$/, (digits) => digits.padStart(12, '0'))
  const entries = orUndefined(() => readdirSync(folder, { withFileTypes: true })) ?? []
  return entries.sort((a, b) => (key(a) < key(b) ? -1 : 1))
}

/** The folders of all attempts of the case in `folder`, in order. */
export function attemptFoldersOf(folder: string, entries = entriesOf(folder)): string[] {
  const own = entries.some((entry) => holdsRecord(entry.name)) || isJournalled(folder) ? [folder] : []
  const later = entries.filter((entry) => entry.isDirectory() && isLaterAttempt(entry.name))
  return [...own, ...later.flatMap((entry) => attemptFoldersOf(join(folder, entry.name)))]
}

function* walk(folder: string, top: boolean): Generator<string[]> {
  const entries = entriesOf(folder)
  const attempts = top ? [] : attemptFoldersOf(folder, entries)
  if (attempts.length > 0) yield attempts
  for (const entry of entries) {
    const isCase = top || !(holdsAgentFiles(entry.name) || isLaterAttempt(entry.name))
    if (entry.isDirectory() && isCase) yield* walk(join(folder, entry.name), false)
  }
}

/** For each case of a run, the folders of its attempts. */
export function walkCases(runDir: string): Generator<string[]> {
  return walk(join(runDir, IN_RUN.cases), true)
}
