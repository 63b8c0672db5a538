// The two runs that `diff` and `why` are given.
import { dirname, join } from 'node:path'
import { UserError } from '../errors/user-error.js'
import { findRun, isRun } from '../store/find-runs.js'
import { RunReader } from '../store/open-run.js'

const OF_GATE = 'gate-baseline'

function gateBaselineOf(run: RunReader, runsDir: string): RunReader {
  const gate = run.result?.gates.find((one) => one.gate === 'baseline')
  if (gate?.run_id === undefined) {
    const why = gate ? `Its baseline gate says: ${gate.detail.replace(/\.$/, '')}.` : 'It had no baseline gate.'
    throw new UserError(`Run ${run.id} names no ${OF_GATE}. ${why} Give a run's id, or previous.`)
  }
  // Two suites may each have a run of this id.
  const beside = join(dirname(run.dir), gate.run_id)
  return beside !== run.dir && isRun(beside) ? new RunReader(beside) : findRun(gate.run_id, runsDir)
}

/** The baseline and the newer run. `gate-baseline` is the run that the newer one's gate compared it with. */
export function findPair([baseline = 'previous', newer = 'latest']: string[], runsDir: string): [RunReader, RunReader] {
  const named = baseline === OF_GATE ? undefined : findRun(baseline, runsDir, { comparable: true })
  const run = findRun(newer, runsDir, { comparable: true })
  return [named ?? gateBaselineOf(run, runsDir), run]
}
