import { plural } from '../record/text.js'
import type { RunResult } from '../store/schema.js'
import { conclude } from './conclude.js'
import type { LiveRun } from './live-run.js'
import { problemsOf, type RunEnd } from './problems.js'
import type { Setup } from './start-run.js'

/** Concludes a run that Vitest has ended. `refused` cases did not start because the budget was spent. */
export function finishRun(
  { project, options, order, runsDir }: Setup,
  run: LiveRun,
  end: RunEnd,
  refused: number,
): Promise<RunResult> {
  const { config, session, baseline } = run.started
  const { unfinished, others } = problemsOf(end, project, session.root)
  run.close(unfinished.length + others.length + run.problems.size > 0)
  if (refused > 0) {
    unfinished.push(
      `The budget ran out, and ${plural(refused, 'case')} did not start. \`runrecord resume ${config.run_id}\` runs the rest.`,
    )
  }
  return conclude(run.writer, {
    // A watch run holds only the files that changed, so the suite's gates say nothing about it.
    gate: order.bare || config.kind === 'watch' ? undefined : options.gate,
    baseline,
    unfinished: [...unfinished, ...run.problems],
    others,
    partial: config.partial || run.narrowed,
    report: !order.bare && options.report !== false,
    runsDir,
  })
}
