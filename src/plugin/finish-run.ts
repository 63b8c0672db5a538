import { addSecretsOfEnvFiles } from '../store/credentials.js'
import { removeJournals } from '../store/journal.js'
import type { RunResult } from '../store/schema.js'
import { oneLine, plural } from '../text/format.js'
import { conclude } from './conclude.js'
import type { LiveRun } from './live-run.js'
import { problemsOf, type RunEnd } from './problems.js'
import type { Setup } from './start-run.js'

/** Tests that Vitest failed where no record could see it: a forbidden `.only`, or an `aroundEach` of the user's. */
function unrecordedFailures({ modules }: RunEnd, project: Setup['project'], run: LiveRun): string[] {
  const failed = modules.flatMap((module) =>
    module.project === project ? [...module.children.allTests('failed')] : [],
  )
  const known = new Set(
    run.writer.tally.cases.flatMap(({ id, verdict }) => (verdict === 'FAIL' || verdict === 'ERROR' ? id : [])),
  )
  return failed
    .filter((test) => !known.has(test.meta().runrecord?.case_id ?? ''))
    .map(
      (test) =>
        `${oneLine(test.fullName)} failed outside its record: ${oneLine(test.result().errors?.[0]?.message ?? '', 300)}`,
    )
}

/** Concludes a run that Vitest has ended. `refused` cases did not start because the budget was spent. */
export function finishRun(
  { project, options, order, runsDir }: Setup,
  run: LiveRun,
  end: RunEnd,
  refused: number,
): Promise<RunResult> {
  const { config, plan, baseline } = run.started
  const { unfinished, others } = problemsOf(end, project, plan.root)
  let stopped: RunResult['stopped']
  if (end.reason === 'interrupted') {
    stopped = { by: 'interrupt', problem: 'The run was interrupted.' }
    unfinished.unshift(stopped.problem)
  }
  if (unfinished.length + others.length > 0) addSecretsOfEnvFiles(plan.root)
  run.close(unfinished.length + others.length + run.problems.size > 0)
  // Vitest has ended its workers, which it has not where a run is abandoned.
  if (run.problems.size === 0) removeJournals(plan.runDir)
  // Vitest never ends a file whose worker died, and its other cases would be missing from the counts.
  for (const module of end.modules)
    if (module.project === project && module.state() === 'pending') run.addSkipped(module)
  if (refused > 0) {
    const problem = `The budget ran out, and ${plural(refused, 'case')} did not start. \`runrecord resume ${config.run_id}\` runs the rest.`
    stopped ??= { by: 'budget', problem }
    unfinished.push(problem)
  }
  const partial = config.partial || run.narrowed || (!!project.config.bail && end.reason === 'interrupted')
  const isWhole = !partial && !config.shard && unfinished.length + run.problems.size === 0
  const cases = run.writer.tally.cases.map(({ id }) => id)
  run.notes.push([
    'Recordings',
    run.started.committed?.finish(isWhole ? { cases, files: config.files } : undefined) ?? [],
  ])
  // In a part of a suite, the tool may be another case's.
  for (const { message, isSlip } of run.unusedPatterns.find()) {
    if (isSlip && isWhole) others.push(message)
    else run.notes.push(['Warning', [message]])
  }
  return conclude(run.writer, {
    // A watch run holds only the files that changed, so the suite's gates say nothing about it.
    gate: order.bare || config.kind === 'watch' ? undefined : options.gate,
    baseline,
    stopped,
    unfinished: [...unfinished, ...run.problems],
    others: [...others, ...unrecordedFailures(end, project, run)],
    partial,
    report: !order.bare && options.report !== false,
    runsDir,
  })
}
