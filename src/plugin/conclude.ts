// The last steps of any run that has gates: a live one, or one merged from shards.

import { appendFileSync } from 'node:fs'
import { writeReport } from '../../reporters/html/write.js'
import type { RunWriter } from '../../reporters/run-directory/writer.js'
import { checkGates, decide, type Gate } from '../analysis/gates.js'
import { messageOf } from '../record/storable.js'
import { findRun, findRuns, isComparable } from '../store/find-runs.js'
import { RunReader } from '../store/open-run.js'
import { openWritten } from '../store/run-index.js'
import { isSameSuite } from '../store/same-suite.js'
import type { GateResult, RunResult } from '../store/schema.js'

/** What is known when a run's last case is in. */
export interface RunEndState {
  gate: Gate | undefined
  baseline: RunReader | undefined
  /** Problems that mean that cases are missing. */
  unfinished: string[]
  /** Problems that fail the run but leave it whole. */
  others: string[]
  partial: boolean
  report: boolean
  runsDir: string
}

/** A run that an option names. `latest` and `previous` mean those of the same suite. */
export function findNamed(
  ref: string,
  name: string | null | undefined,
  runsDir: string,
  options?: { comparable: boolean },
): RunReader {
  if (!/^(?:latest|previous)$/.test(ref)) return findRun(ref, runsDir, options)
  return findRun(name ? `${name}/${ref}` : ref, runsDir, { ...options, suite: { name: name ?? null, kind: 'run' } })
}

/** A gate's baseline. A suite's first run has no `latest` to be compared with, but a run that is named must be there. */
export function findBaseline(
  gate: Gate | undefined,
  name: string | null | undefined,
  runsDir: string,
): RunReader | undefined {
  if (gate?.baseline === undefined) return undefined
  try {
    return findNamed(gate.baseline, name, runsDir, { comparable: true })
  } catch (error) {
    if (/(?:^|\/)latest$/.test(gate.baseline)) return undefined
    throw error
  }
}

async function checkBaseline(baseline: RunReader | undefined, dir: string): Promise<GateResult> {
  if (!baseline) return { gate: 'baseline', met: true, detail: 'there is no complete run to compare with yet' }
  try {
    const { baselineGate } = await import('../analysis/baseline-gate.js')
    return baselineGate(baseline, new RunReader(dir).allItems())
  } catch (error) {
    return { gate: 'baseline', met: false, detail: messageOf(error) }
  }
}

async function applyGates(
  writer: RunWriter,
  { gate: given, baseline, unfinished, others, partial }: RunEndState,
): Promise<RunResult> {
  const totals = writer.tally.totals()
  const gate = Object.keys(given ?? {}).length > 0 ? given : undefined
  const status = unfinished.length > 0 ? 'incomplete' : 'complete'
  const problems = [...unfinished, ...others]
  if (gate && writer.config.shard) {
    const gates = [{ gate: 'all', met: true, detail: 'left for when the shards are merged' }]
    return writer.finish({ status, partial, problems, gates, exit_code: Number(problems.length > 0) }, totals)
  }
  if (gate && totals.cases.pass_rate === null) problems.push('No case was scored.')
  const gates = gate ? checkGates(gate, totals) : []
  if (gate?.baseline !== undefined) gates.push(await checkBaseline(baseline, writer.dir))
  // With no baseline yet, nothing stands in for the cases' own verdicts.
  const applied = gate && (baseline ? gate : { ...gate, baseline: undefined })
  return writer.finish({ status, partial, problems, ...decide(applied, gates, writer.tally.cases, problems) }, totals)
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
