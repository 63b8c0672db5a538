// Every step leaves a run that opens: a file goes only once its compressed copy is in place, and records are
// moved out of readers' sight in one rename before they are removed. The next prune finishes what a killed one began.

import { lstatSync, readFileSync, renameSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import { gzipSync } from 'node:zlib'
import { writeAtomic } from './files.js'
import { findRuns } from './find-runs.js'
import { holdsTranscripts, IN_ATTEMPT, IN_RUN } from './layout.js'
import type { RunReader } from './open-run.js'
import { entriesOf, walkCases } from './walk.js'

const DAY_MS = 86_400_000
/** Logs and artifacts are left as they are, since people and other programs open them by name. */
const COMPRESSED = new Set<string>([IN_ATTEMPT.record, IN_ATTEMPT.replies])
const UNFINISHED_COPY = /^(.+)\.gz\.\d+-\d+\.tmp$/

/** When to compress and when to drop, in days since a run finished. */
export interface PruneOptions {
  compressAfterDays: number
  dropAfterDays: number
  dryRun: boolean
}

/** What was done to one run, or would be. */
export interface Pruned {
  run_id: string
  dir: string
  age_days: number
  action: 'compress' | 'drop'
  files: number
  /** The files' size before, and how much of it was freed; null for a compression that was not carried out. */
  bytes: number
  freed_bytes: number | null
}

type Sum = { files: number; bytes: number; freed: number }

const statOf = (path: string) => lstatSync(path, { throwIfNoEntry: false })
const isFolder = (path: string): boolean => statOf(path)?.isDirectory() === true

function compress(runDir: string, sum: Sum, dryRun: boolean): void {
  if (!isFolder(join(runDir, IN_RUN.cases))) return
  for (const folder of [...walkCases(runDir)].flat()) {
    const names = entriesOf(folder).flatMap((entry) => (entry.isFile() ? entry.name : []))
    for (const name of dryRun ? [] : names) {
      if (COMPRESSED.has(UNFINISHED_COPY.exec(name)?.[1] ?? '')) rmSync(join(folder, name), { force: true })
    }
    for (const path of names.filter((name) => COMPRESSED.has(name)).map((name) => join(folder, name))) {
      const size = statOf(path)?.size ?? 0
      sum.files++
      sum.bytes += size
      if (dryRun) continue
      const packed = gzipSync(readFileSync(path))
      writeAtomic(`${path}.gz`, packed)
      rmSync(path, { force: true })
      sum.freed += size - packed.length
    }
  }
}

function measure(path: string, sum: Sum): void {
  const stat = statOf(path)
  if (stat?.isDirectory()) for (const entry of entriesOf(path)) measure(join(path, entry.name), sum)
  else if (stat) {
    sum.files++
    sum.bytes += stat.size
    sum.freed += stat.size
  }
}

function drop(runDir: string, sum: Sum, dryRun: boolean): void {
  const [cases, doomed] = [join(runDir, IN_RUN.cases), join(runDir, IN_RUN.beingPruned)]
  // Reports embed the records, and a batch keeps its transcripts at the root. `runrecord report` writes one without them.
  const copies = entriesOf(runDir).flatMap(({ name }) => (holdsTranscripts(name) ? join(runDir, name) : []))
  const hasRecords = isFolder(cases)
  for (const path of hasRecords ? [...copies, doomed, cases] : [doomed]) measure(path, sum)
  if (dryRun) return
  rmSync(doomed, { recursive: true, force: true })
  if (!hasRecords) return
  for (const path of copies) rmSync(path, { recursive: true, force: true })
  renameSync(cases, doomed)
  rmSync(doomed, { recursive: true, force: true })
}

/** If a run's items are damaged, its records are the only whole account of its verdicts. */
function needsItsRecords(run: RunReader): boolean {
  if (!isFolder(join(run.dir, IN_RUN.cases))) return false
  for (const _ of run.allItems()) if (run.damage.size > 0) break
  return run.damage.size > 0
}

/** A run and the re-scores inside it, which hold copies of its records. */
function withRescores(run: RunReader): RunReader[] {
  const folder = join(run.dir, IN_RUN.rescores)
  return [run, ...(isFolder(folder) ? findRuns(folder).flatMap(withRescores) : [])]
}

/** Compresses and drops the records of old runs, oldest first. A run with no result needs its records, and is left. */
export function pruneRuns(runsDir: string, { compressAfterDays, dropAfterDays, dryRun }: PruneOptions): Pruned[] {
  return findRuns(runsDir)
    .reverse()
    .flatMap((run) => {
      const age = (Date.now() - Date.parse(run.result?.finished_at ?? '')) / DAY_MS
      const action =
        age >= dropAfterDays && !needsItsRecords(run) ? 'drop' : age >= compressAfterDays ? 'compress' : undefined
      if (!action) return []
      const runs = withRescores(run)
      if (runs.some(({ status }) => status === 'running')) return []
      const sum = { files: 0, bytes: 0, freed: 0 }
      for (const { dir } of runs) ({ compress, drop })[action](dir, sum, dryRun)
      if (sum.files === 0) return []
      const { files, bytes, freed } = sum
      const freed_bytes = dryRun && action === 'compress' ? null : freed
      return { run_id: run.id, dir: run.dir, age_days: Math.floor(age), action, files, bytes, freed_bytes }
    })
}
