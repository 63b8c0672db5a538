import { readdirSync } from 'node:fs'
import { dirname, join } from 'node:path'
import type { EarlierLabels } from '../../src/analysis/calibration/types.js'
import type { TrendPoint } from '../../src/analysis/trend/types.js'
import { catchUserError, isUserError } from '../../src/errors/user-error.js'
import { isComparable } from '../../src/store/find-runs.js'
import { RunReader } from '../../src/store/open-run.js'
import { openIndexed } from '../../src/store/run-index.js'
import { isSameSuite } from '../../src/store/same-suite.js'
import type { ReportHead } from './types.js'

/** The trend is drawn at the end of every run, so it opens a bounded number of others. */
const TREND_RUNS = 15
const MOST_OPENED = 60
const TIMED_ID = /^\d{8}-\d{6}-/

const standsOnTrend = (run: RunReader): boolean => isComparable(run) && run.config.kind !== 'candidate'

/** Opens another run; undefined if it may not be read. */
type Open = (dir: string) => RunReader | undefined

function* earlierRuns(run: RunReader, names: string[], open: Open): Generator<RunReader> {
  for (const name of names.slice(0, MOST_OPENED)) {
    const dir = join(dirname(run.dir), name)
    const other = dir !== run.dir && catchUserError(() => open(dir))
    if (!other || !isSameSuite(other.config, run.config)) continue
    if (standsOnTrend(other) && other.config.started_at < run.config.started_at) yield other
  }
}

/** The newest complete, unfiltered runs beside `run` that started before it. */
function recentRuns(run: RunReader, open: Open): RunReader[] {
  const names = readdirSync(dirname(run.dir), { withFileTypes: true })
    .filter((entry) => entry.isDirectory() && !entry.name.startsWith('.'))
    .map((entry) => entry.name)
  const timed = names.filter(
    (name) => TIMED_ID.test(name) && (!TIMED_ID.test(run.id) || name < `${run.id.slice(0, 15)}~`),
  )
  const found: RunReader[] = []
  // Our own ids sort by time. Chosen ones need not, so more of them are opened.
  for (const other of earlierRuns(run, timed.sort().reverse(), open)) if (found.push(other) === TREND_RUNS - 1) break
  const padded = (name: string): string => name.replace(/\d+/g, (digits) => digits.padStart(12, '0'))
  const chosen = names.filter((name) => !TIMED_ID.test(name)).sort((a, b) => (padded(a) < padded(b) ? 1 : -1))
  found.push(...earlierRuns(run, chosen, open))
  return found.sort((a, b) => (a.config.started_at < b.config.started_at ? 1 : -1)).slice(0, TREND_RUNS - 1)
}

/** What `read` gives; or, if it meets bad input, nothing and a notice for the page. */
export async function orNotice<Value>(notices: string[], read: () => Promise<Value>): Promise<Value | undefined> {
  try {
    return await read()
  } catch (error) {
    if (!isUserError(error)) throw error
    notices.push(error.message)
    return undefined
  }
}

async function trendUpTo(run: RunReader, runsDir: string, mayRead?: (dir: string) => boolean): Promise<TrendPoint[]> {
  const quiet = { onDamage() {} }
  const open: Open = (dir) =>
    mayRead ? (mayRead(dir) ? new RunReader(dir, quiet) : undefined) : openIndexed(dir, runsDir, quiet)
  const earlier = standsOnTrend(run) ? recentRuns(run, open) : []
  if (earlier.length === 0) return []
  const { trendOf } = await import('../../src/analysis/trend.js')
  // Rationales are kept outside the folder of runs, where a confined reader may not go.
  return trendOf([...earlier, run], runsDir, mayRead && [])
}

async function labelsBefore(
  run: RunReader,
  notices: string[],
  mayRead?: (dir: string) => boolean,
): Promise<EarlierLabels[]> {
  if (run.result && Object.keys(run.result.judges).length === 0) return []
  const { earlierLabelsOf } = await import('../../src/analysis/calibration/stored-labels.js')
  return earlierLabelsOf(run, { mayRead, onProblem: (message) => notices.push(message) })
}

/** A run as the page shows it. Without `runsDir` no other run is read, and `mayRead` can keep some from being read. */
export async function headOf(
  run: RunReader,
  runsDir?: string,
  mayRead?: (dir: string) => boolean,
): Promise<ReportHead> {
  const { process, vitest_args, ...config } = run.config
  const notices: string[] = []
  const trend = runsDir === undefined ? [] : await orNotice(notices, () => trendUpTo(run, runsDir, mayRead))
  const earlier_labels = runsDir === undefined ? [] : await labelsBefore(run, notices, mayRead)
  return { status: run.status, config, result: run.result, trend: trend ?? [], earlier_labels, notices }
}
