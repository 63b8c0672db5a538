import { RunReader, type StoredRun } from '../store/open-run.js'
import type { RunDiff } from './diff/types.js'
import { diffRuns as diffReaders } from './diff.js'

const readerOf = (run: StoredRun | string): RunReader =>
  run instanceof RunReader ? run : new RunReader(typeof run === 'string' ? run : run.dir)

/** Compares a run with a baseline, as `runrecord diff --json` does. Each is an opened run, or a run's directory. */
export function diffRuns(baseline: StoredRun | string, run: StoredRun | string): RunDiff {
  return diffReaders(readerOf(baseline), readerOf(run))
}
