// A run's result grows with its cases, and checking it loads the schemas. The cache keeps its config and totals.
import { statSync } from 'node:fs'
import { join, resolve } from 'node:path'
import { cacheEntry } from './cache.js'
import { ownVersion } from './create-run.js'
import { IN_RUN, IN_RUNS } from './layout.js'
import { type OpenOptions, type RunHead, RunReader } from './open-run.js'
import { asStored } from './write.js'

/** Past this size, parsing a result for its totals takes longer than reading an index of them. */
const INDEXED_BYTES = 1 << 16

let version: string | undefined

function entryOf(dir: string, runsDir: string) {
  const files = [IN_RUN.result, IN_RUN.config].map((name) => statSync(join(dir, name), { throwIfNoEntry: false }))
  // Another release may fill in other fields.
  version ??= ownVersion()
  const key = [version, resolve(dir), files.map((stats) => [stats?.size, stats?.ctimeMs])]
  return { size: files[0]?.size ?? 0, ...cacheEntry<RunHead>(join(runsDir, IN_RUNS.totals), key) }
}

/** Opens a run from the index in `runsDir`. A large run that the index lacks is added to it. */
export function openIndexed(dir: string, runsDir: string, options?: OpenOptions): RunReader {
  const { size, value, keep } = entryOf(dir, runsDir)
  const run = new RunReader(dir, { ...options, head: value })
  if (!value && run.result && size >= INDEXED_BYTES) keep({ config: run.config, result: run.result })
  return run
}

/** Opens a run that this process has just finished, without checking it, and adds it to the index. */
export function openWritten(dir: string, runsDir: string, written: RunHead): RunReader {
  const head = entryOf(dir, runsDir).keep(JSON.parse(asStored(JSON.stringify(written))))
  return new RunReader(dir, { head, trustsItems: true })
}
