// Which runs the server may open. A run can come from anywhere, such as a CI artifact, so a link in it that leads
// out of the runs directory is refused before anything is read through it.
import { existsSync, lstatSync, statSync } from 'node:fs'
import { join } from 'node:path'
import { isInside } from '../../reporters/html/inside.js'
import type { RunEntry } from '../../reporters/html/types.js'
import { isUserError, UserError } from '../record/user-error.js'
import { fromRoot, holdsAgentFiles } from '../store/folders.js'
import { Run } from '../store/open-run.js'
import { entriesOf } from '../store/walk.js'

/** The first link under `folder` that leads out of `runsDir`. `enters` picks the subfolders to look in. */
export function linkOut(runsDir: string, folder: string, enters: (name: string) => boolean): string | undefined {
  for (const entry of entriesOf(folder)) {
    const path = join(folder, entry.name)
    // What lies behind a link to a folder is not looked at, so such a link is refused wherever it leads.
    if (entry.isSymbolicLink() && !(isInside(runsDir, path) && statSync(path).isFile())) return path
    const deeper = entry.isDirectory() && enters(entry.name) ? linkOut(runsDir, path, enters) : undefined
    if (deeper) return deeper
  }
  return undefined
}

/** Refuses a link that `linkOut` found. */
export function refuseLink(runsDir: string, link: string | undefined): void {
  if (link === undefined) return
  throw new UserError(
    `${fromRoot(runsDir, link)} is a link, and only files inside the runs directory are served. Replace it with a copy.`,
  )
}

/** The folders of all runs, by key. Links to folders are not followed. */
function runKeys(runsDir: string, parent = ''): string[] {
  return entriesOf(join(runsDir, parent))
    .filter((entry) => entry.isDirectory() && !entry.name.startsWith('.'))
    .map((entry) => `${parent}${entry.name}`)
    .flatMap((key) => (existsSync(join(runsDir, key, 'config.json')) ? key : parent ? [] : runKeys(runsDir, `${key}/`)))
}

/** The run with this key, safe to read but for its cases' folders; undefined if there is none. */
export function openByKey(runsDir: string, key: string, onDamage: (error: Error) => void): Run | undefined {
  if (!runKeys(runsDir).includes(key)) return undefined
  const dir = join(runsDir, key)
  refuseLink(
    runsDir,
    linkOut(runsDir, dir, (name) => name === 'prompts'),
  )
  const run = new Run(dir, { onDamage })
  // Without a result, the items are read off every record.
  if (!run.result)
    refuseLink(
      runsDir,
      linkOut(runsDir, join(dir, 'cases'), (name) => !holdsAgentFiles(name)),
    )
  return run
}

/** Lists the runs. The page asks every second, so a finished run is opened only once. */
export function runLister(runsDir: string): () => { runs: RunEntry[]; notices: string[] } {
  let known = new Map<string, { stamp: string; entry: RunEntry }>()
  const stampOf = (key: string): string =>
    ['items.jsonl', 'run_result.json', 'pairwise']
      .map((name) => lstatSync(join(runsDir, key, name), { throwIfNoEntry: false }))
      .map((stats) => `${stats?.size}@${stats?.mtimeMs}`)
      .join()
  const entryOf = (key: string, stamp: string): RunEntry => {
    refuseLink(
      runsDir,
      linkOut(runsDir, join(runsDir, key), () => false),
    )
    const { status, config, result } = new Run(join(runsDir, key), { onDamage() {} })
    const { run_id, name, kind, partial, started_at, git } = config
    return {
      key,
      revision: `${status} ${stamp}`,
      status,
      config: { run_id, name, kind, partial, started_at, git },
      result: result && {
        cases: result.cases,
        cost_usd: result.cost_usd,
        model: result.model,
        partial: result.partial,
      },
    }
  }
  return () => {
    const [before, notices] = [known, [] as string[]]
    known = new Map()
    for (const key of runKeys(runsDir)) {
      const [stamp, old] = [stampOf(key), before.get(key)]
      try {
        known.set(key, old?.stamp === stamp && old.entry.result ? old : { stamp, entry: entryOf(key, stamp) })
      } catch (error) {
        if (!isUserError(error)) throw error
        notices.push(error.message)
      }
    }
    const runs = Array.from(known.values(), ({ entry }) => entry)
    return {
      runs: runs.sort((a, b) => b.config.started_at.localeCompare(a.config.started_at) || b.key.localeCompare(a.key)),
      notices,
    }
  }
}
