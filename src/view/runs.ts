// Which runs the server may open. A run can come from anywhere, such as a CI artifact, so a link in it that leads
// out of the runs directory is refused before anything is read through it.

import { lstatSync, statSync } from 'node:fs'
import { join } from 'node:path'
import type { RunEntry } from '../../reporters/html/types.js'
import { catchUserError, UserError } from '../errors/user-error.js'
import { fromRoot, isReallyInside } from '../paths/paths.js'
import { byAge, runFolders } from '../store/find-runs.js'
import { holdsAgentFiles, IN_RUN } from '../store/layout.js'
import { RunReader } from '../store/open-run.js'
import { entriesOf } from '../store/walk.js'

/** Picks the subfolders to look in. */
type Enters = (name: string) => boolean

/** The first link in `folder` that leads out of `runsDir`. */
export function linkOut(runsDir: string, folder: string, enters?: Enters): string | undefined {
  for (const entry of entriesOf(folder)) {
    const path = join(folder, entry.name)
    // What lies behind a link to a folder is not looked at, so such a link is refused wherever it leads.
    if (entry.isSymbolicLink() && !(isReallyInside(runsDir, path) && statSync(path).isFile())) return path
    const deeper = entry.isDirectory() && enters?.(entry.name) ? linkOut(runsDir, path, enters) : undefined
    if (deeper) return deeper
  }
  return undefined
}

/** The error for a link that is not followed. */
export const linkRefusal = (runsDir: string, link: string): UserError =>
  new UserError(
    `${fromRoot(runsDir, link)} is a link, and only files inside the runs directory are served. Replace it with a copy.`,
  )

/** Refuses a folder in which `linkOut` finds a link. */
export function refuseLinksIn(runsDir: string, folder: string, enters?: Enters): void {
  const link = linkOut(runsDir, folder, enters)
  if (link !== undefined) throw linkRefusal(runsDir, link)
}

/** Refuses a run whose records cannot all be read without following a link. */
export function refuseLinksInCases(runsDir: string, runDir: string): void {
  refuseLinksIn(runsDir, join(runDir, IN_RUN.cases), (name) => !holdsAgentFiles(name))
}

/** The folders of all runs, by key. Links to folders are not followed. */
const runKeys = (runsDir: string): string[] => runFolders(runsDir).map((dir) => fromRoot(runsDir, dir))

/** The run with this key, safe to read but for its cases' folders; undefined if there is none. */
export function openByKey(runsDir: string, key: string, onDamage: (error: Error) => void): RunReader | undefined {
  if (!runKeys(runsDir).includes(key)) return undefined
  const dir = join(runsDir, key)
  refuseLinksIn(runsDir, dir, (name) => name === IN_RUN.prompts)
  const run = new RunReader(dir, { onDamage })
  // Without a result, the items are read off every record.
  if (!run.result) refuseLinksInCases(runsDir, dir)
  return run
}

/** A text that changes whenever one of a folder's files does. */
const stampOf = (folder: string, names: string[]): string =>
  names
    .map((name) => lstatSync(join(folder, name), { throwIfNoEntry: false }))
    .map((stats) => `${stats?.size}@${stats?.mtimeMs}`)
    .join()

function entryOf(key: string, stamp: string, { dir, status, config, result }: RunReader): RunEntry {
  const { run_id, name, kind, started_at, git } = config
  // A shard too has only some of the suite's cases, and so is nobody's baseline.
  const partial = config.partial || config.shard !== null
  return {
    key,
    revision: `${status} ${stamp}`,
    review_revision: stampOf(dir, [IN_RUN.review]),
    status,
    config: { run_id, name, kind, partial, started_at, git },
    result: result && { cases: result.cases, cost_usd: result.cost_usd, model: result.model, partial: result.partial },
  }
}

/** Lists the runs, newest first. The page asks every second, so a finished run is opened only once. */
export function runLister(runsDir: string): () => { runs: RunEntry[]; notices: string[] } {
  let known = new Map<string, { stamp: string; run: RunReader }>()
  const open = (key: string): RunReader => {
    refuseLinksIn(runsDir, join(runsDir, key))
    return new RunReader(join(runsDir, key), { onDamage() {} })
  }
  return () => {
    const [before, notices] = [known, [] as string[]]
    known = new Map()
    for (const key of runKeys(runsDir)) {
      const stamp = stampOf(join(runsDir, key), [IN_RUN.items, IN_RUN.result, IN_RUN.pairwise, IN_RUN.why])
      const old = before.get(key)
      const read = () => known.set(key, old?.stamp === stamp && old.run.result ? old : { stamp, run: open(key) })
      catchUserError(read, ({ message }) => notices.push(message))
    }
    const newestFirst = [...known].sort(([, a], [, b]) => byAge(b.run, a.run))
    return { runs: newestFirst.map(([key, { stamp, run }]) => entryOf(key, stamp, run)), notices }
  }
}
