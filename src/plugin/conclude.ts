// The last steps of any run that has gates: a live one, or one merged from shards.

import { appendFileSync } from 'node:fs'
import { basename, dirname, resolve } from 'node:path'
import { writeReport } from '../../reporters/html/write.js'
import type { RunWriter } from '../../reporters/run-directory/writer.js'
import { checkGates, decide, type Gate } from '../analysis/gates.js'
import { UserError } from '../errors/user-error.js'
import { messageOf } from '../record/storable.js'
import { baselinesIn } from '../store/acceptance.js'
import { findRun, findRuns, isComparable } from '../store/find-runs.js'
import { RunReader } from '../store/open-run.js'
import { openWritten } from '../store/run-index.js'
import { isSameSuite } from '../store/same-suite.js'
import type { GateResult, RunResult } from '../store/schema.js'

/** What is known when a run's last case is in. */
export interface RunEndState {
  gate: Gate | undefined
  baseline: RunReader | undefined
  stopped?: RunResult['stopped']
  /** Problems that mean that cases are missing. */
  unfinished: string[]
  /** Problems that fail the run but leave it whole. */
  others: string[]
  partial: boolean
  report: boolean
  runsDir: string
}

/** A run that an option names. `latest` and `previous` mean those of the same suite. */
export function findNamed(ref: string, name: string | null | undefined, runsDir: string): RunReader {
  if (!/^(?:latest|previous)$/.test(ref)) return findRun(ref, runsDir)
  return findRun(name ? `${name}/${ref}` : ref, runsDir, { suite: { name: name ?? null, kind: 'run' } })
}

/**
 * A gate's baseline. `latest` and `previous` pass over runs that failed their gate, unless those were accepted. A
 * suite's first run has no `latest` of its own to be compared with, but any other baseline must be there.
 */
export function findBaseline(
  gate: Gate | undefined,
  name: string | null | undefined,
  runsDir: string,
): RunReader | undefined {
  const ref = gate?.baseline
  if (ref === undefined) return undefined
  const age = ['latest', 'previous'].indexOf(basename(ref))
  if (age === -1) return findRun(ref, runsDir)
  const own = resolve(runsDir, name ?? '')
  const folder = ref === basename(ref) ? own : resolve(runsDir, dirname(ref))
  const run = [...baselinesIn(folder, folder === own ? { name: name ?? null, kind: 'run' } : undefined)][age]
  if (run || (folder === own && age === 0)) return run
  throw new UserError(
    `The gate's baseline is "${ref}", but ${folder} has no such run that is whole, and met its gate or was accepted. ` +
      'Name a run by its id (see `runrecord list`).',
  )
}

async function checkBaseline(
  { baseline, partial }: RunEndState,
  dir: string,
): Promise<{ result: GateResult; compared?: Set<string> }> {
  const detail = 'there is no complete run to compare with yet that met its gate or was accepted'
  if (!baseline) return { result: { gate: 'baseline', met: true, detail } }
  try {
    const { baselineGate } = await import('../analysis/baseline-gate.js')
    return baselineGate(baseline, new RunReader(dir).allItems(), partial)
  } catch (error) {
    return { result: { gate: 'baseline', met: false, detail: messageOf(error) } }
  }
}

/** A failed run does not become the baseline by itself, so the last gate that failed says how it can. */
function withWayToAccept(gates: GateResult[], runId: string): GateResult[] {
  const last = gates.findLast(({ met }) => !met)
  const way = `To make this run the baseline all the same: runrecord accept ${runId}`
  return gates.map((one) => (one === last ? { ...one, detail: `${one.detail.replace(/[.?]$/, '')}. ${way}` } : one))
}

async function applyGates(writer: RunWriter, state: RunEndState): Promise<RunResult> {
  const { gate: given, unfinished, others, partial, stopped } = state
  const totals = writer.tally.totals()
  const gate = Object.keys(given ?? {}).length > 0 ? given : undefined
  const status = unfinished.length > 0 ? 'incomplete' : 'complete'
  const problems = [...unfinished, ...others]
  if (gate && writer.config.shard) {
    const gates = [{ gate: 'all', met: true, detail: 'left for when the shards are merged' }]
    return writer.finish({ status, partial, stopped, problems, gates, exit_code: Number(problems.length > 0) }, totals)
  }
  if (gate && totals.cases.pass_rate === null) problems.push('No case was scored.')
  const gates = gate ? checkGates(gate, totals, writer.tally.casesWithGaps) : []
  const against = gate?.baseline === undefined ? undefined : await checkBaseline(state, writer.dir)
  if (against) gates.push({ ...against.result, ...(state.baseline && { run_id: state.baseline.id }) })
  const decision = decide(gate, gates, writer.tally.cases, problems, against?.compared)
  const { kind, run_id } = writer.config
  if (
    gate?.baseline?.endsWith('latest') &&
    status === 'complete' &&
    !partial &&
    kind === 'run' &&
    totals.cases.pass_rate !== null
  )
    decision.gates = withWayToAccept(decision.gates, run_id)
  return writer.finish({ status, partial, stopped, problems, ...decision }, totals)
}

/** With no baseline named, flips are shown against the suite's last whole run, if the job has one. */
function lastComparable(run: RunReader, runsDir: string): RunReader | undefined {
  return findRuns(runsDir).find(
    (other) => other.dir !== run.dir && isSameSuite(other.config, run.config) && isComparable(other),
  )
}

/** Applies the gates, and writes the result, the report and, on GitHub Actions, the job's summary. */
export async function conclude(writer: RunWriter, conclusion: RunEndState): Promise<RunResult> {
  const result = await applyGates(writer, conclusion)
  const { baseline, report, runsDir } = conclusion
  const run = openWritten(writer.dir, runsDir, { config: writer.config, result })
  if (process.env.GITHUB_STEP_SUMMARY && run.config.kind === 'run' && !run.config.shard) {
    const { jobSummary } = await import('../../reporters/markdown/job-summary.js')
    appendFileSync(process.env.GITHUB_STEP_SUMMARY, `${jobSummary(run, baseline ?? lastComparable(run, runsDir))}\n`)
  }
  if (report) await writeReport(run, { baseline, runsDir })
  return result
}
