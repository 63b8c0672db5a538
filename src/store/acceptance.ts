// A run that failed its gate becomes a baseline only if someone accepts it. That adds one file to the run.
import { join } from 'node:path'
import { isoNow } from '../host/node/clock.js'
import { FORMAT_VERSION } from '../record/blank.js'
import { parseStored, readIfThere } from './files.js'
import { findRuns, isComparable } from './find-runs.js'
import { IN_RUN } from './layout.js'
import type { RunReader, StoredRun } from './open-run.js'
import { isSameSuite, type SuiteKey } from './same-suite.js'
import { writeJson } from './write.js'

/** A run's `accepted.json`. */
export interface Acceptance {
  format_version: number
  run_id: string
  accepted_at: string
  reason: string | null
}

/** A run's acceptance; undefined if it has none. */
export function readAcceptance(run: StoredRun): Acceptance | undefined {
  const path = join(run.dir, IN_RUN.accepted)
  const bytes = readIfThere(path)
  return bytes && parseStored<Acceptance>(bytes, path)
}

/** Accepts a run. One that was accepted before keeps that acceptance. */
export function acceptRun(run: StoredRun, reason: string | null): Acceptance {
  const earlier = readAcceptance(run)
  if (earlier) return earlier
  const acceptance = { format_version: FORMAT_VERSION, run_id: run.id, accepted_at: isoNow(), reason }
  writeJson(join(run.dir, IN_RUN.accepted), acceptance)
  return acceptance
}

/** Whether a run had a gate, and failed. */
export function failedItsGate({ result }: StoredRun): boolean {
  return result !== null && result.gates.length > 0 && result.exit_code !== 0
}

/** The runs that a gate's `latest` and `previous` count among, newest first. */
export function* baselinesIn(folder: string, suite?: SuiteKey): Generator<RunReader> {
  const runs = findRuns(folder).filter((run) => isComparable(run) && run.result?.cases.pass_rate !== null)
  for (const run of runs) {
    if (!isSameSuite(run.config, suite ?? runs[0]?.config ?? run.config)) continue
    if (!failedItsGate(run) || readAcceptance(run)) yield run
  }
}
