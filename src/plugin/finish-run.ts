import { checkGates, decide } from '../analysis/gates.js'
import { messageOf } from '../record/storable.js'
import { plural } from '../record/text.js'
import { Run } from '../store/open-run.js'
import type { GateResult, RunResult } from '../store/schema.js'
import type { LiveRun } from './live-run.js'
import { problemsOf, type RunEnd } from './problems.js'
import type { Setup } from './start-run.js'

async function checkBaseline({ started }: LiveRun): Promise<GateResult> {
  if (!started.baseline) return { gate: 'baseline', met: true, detail: 'there is no complete run to compare with yet' }
  try {
    const { baselineGate } = await import('../analysis/baseline-gate.js')
    return baselineGate(started.baseline, new Run(started.dir).allItems())
  } catch (error) {
    return { gate: 'baseline', met: false, detail: messageOf(error) }
  }
}

/** Applies the gates to a run that Vitest has ended, and writes its result. */
export async function finishRun(
  { project, options, order }: Setup,
  run: LiveRun,
  end: RunEnd,
  refused: number,
): Promise<RunResult> {
  const { writer, started } = run
  const { unfinished, others } = problemsOf(end, project, started.session.root)
  run.close(unfinished.length + others.length + run.problems.size > 0)
  if (refused > 0)
    unfinished.push(
      `The budget ran out, and ${plural(refused, 'case')} did not start. \`runrecord resume ${started.config.run_id}\` runs the rest.`,
    )
  unfinished.push(...run.problems)

  const totals = writer.tally.totals()
  // A watch run holds only the files that changed, so the suite's gates say nothing about it.
  const gate =
    order.bare || started.config.kind === 'watch' || Object.keys(options.gate ?? {}).length === 0
      ? undefined
      : options.gate
  if (gate && totals.cases.pass_rate === null) others.push('No case was scored.')
  const checked = gate ? checkGates(gate, totals) : []
  // With no baseline yet, nothing stands in for the cases' own verdicts.
  const applied = gate && (started.baseline ? gate : { ...gate, baseline: undefined })
  if (gate?.baseline !== undefined) checked.push(await checkBaseline(run))
  const problems = [...unfinished, ...others]
  return writer.finish(
    {
      status: unfinished.length > 0 ? 'incomplete' : 'complete',
      partial: started.config.partial || run.narrowed,
      problems,
      ...decide(applied, checked, writer.tally.cases, problems),
    },
    totals,
  )
}
