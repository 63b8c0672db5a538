import { dirname } from 'node:path'
import { UserError } from '../errors/user-error.js'
import { itemsByCase } from '../store/counts.js'
import { finalAttempts, itemsOf } from '../store/items.js'
import type { RunReader } from '../store/open-run.js'
import type { Item } from '../store/schema.js'
import { caseVerdict, TEST_GRADER } from '../store/verdicts.js'
import { changedSources } from './changed-sources.js'
import { launchVitest, sameSelection } from './vitest.js'

/** Whether a case passed or failed in all the trials that it needed, and has lost none of its records or items. */
function isSettled(run: RunReader, items: readonly Item[]): boolean {
  const trials = items.filter((item) => item.grader === TEST_GRADER)
  const [first] = trials
  const { verdict, stopped_early } = caseVerdict(trials)
  const due = stopped_early ? trials.at(-1)?.trial : first?.trials
  if (!first || trials.length !== due || trials.some((item) => item.status === 'killed')) return false
  if (verdict !== 'PASS' && verdict !== 'FAIL') return false
  const attempts = run.attemptsOf(first.item_id)
  const outline = (some: readonly Item[]): string =>
    some.map(({ trial, attempt, grader, verdict }) => [trial, attempt, grader, verdict]).join()
  return (
    attempts.length >= trials.reduce((total, { attempt }) => total + attempt, 0) &&
    outline(items) === outline(finalAttempts(attempts).flatMap((record) => itemsOf(record, null)))
  )
}

/** The cases to keep. Unless forced, those of a file whose sources were never noted may be stale, and run again. */
function settledCases(run: RunReader, force: boolean): string[] {
  const noted = new Set<string | null>(run.sources().flatMap(({ file, as }) => (as === 'code' ? file : [])))
  const settled: string[] = []
  for (const items of itemsByCase(run)) {
    const [{ item_id, file }] = items as [Item]
    if ((force || noted.has(file)) && isSettled(run, items)) settled.push(item_id)
  }
  return settled
}

/** Runs the cases that a run lacks or that errored, into a new run that holds its other cases too. */
export async function resume(run: RunReader, { force, json }: { force: boolean; json: boolean }): Promise<RunReader> {
  const { config } = run
  if (run.status === 'running') throw new UserError(`Run ${run.id} is still running, as process ${config.process.pid}.`)
  if (config.kind !== 'run' && config.kind !== 'watch')
    throw new UserError(`Run ${run.id} is of kind "${config.kind}", which cannot be resumed.`)
  const known = run.damage.size
  const changed = force
    ? []
    : changedSources(run).map(({ path, as }) => `${path} (${as === 'read' ? 'a file it read' : as})`)
  if (run.damage.size > known) {
    throw new UserError(
      `The list of files that run ${run.id} used is damaged, so a change to one could go unseen. ` +
        'Start a new run, or resume with --force.',
    )
  }
  if (changed.length > 0) {
    throw new UserError(
      `These have changed since run ${run.id}, so its old and new cases would not be comparable:\n  ${changed.slice(0, 20).join('\n  ')}\n` +
        'Start a new run, or resume with --force.',
    )
  }
  const { trials, name } = config.options as { trials?: number; name?: string }
  const runsDir = config.name === null ? dirname(run.dir) : dirname(dirname(run.dir))
  return launchVitest({
    order: {
      resumeFrom: run.dir,
      config: { parents: [run.id] },
      plan: { exceptCases: settledCases(run, force) },
      options: { runsDir, runId: null, trials, name },
    },
    args: [...sameSelection(run), ...(config.shard ? [`--shard=${config.shard.index}/${config.shard.count}`] : [])],
    output: json ? 'stderr' : 'stdout',
  })
}
