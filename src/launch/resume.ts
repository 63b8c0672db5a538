import { dirname, resolve } from 'node:path'
import { hashFile } from '../plugin/sources.js'
import { UserError } from '../record/user-error.js'
import { itemsByCase } from '../store/counts.js'
import { TEST_GRADER } from '../store/items.js'
import type { Run } from '../store/open-run.js'
import { caseVerdict } from '../store/verdicts.js'
import { launchVitest, sameSelection } from './vitest.js'

/** The cases that passed or failed in all their trials, and still have their records. */
function settledCases(run: Run): string[] {
  const settled: string[] = []
  for (const items of itemsByCase(run)) {
    const trials = items.filter((item) => item.grader === TEST_GRADER)
    const [first] = trials
    const { verdict } = caseVerdict(trials)
    const isWhole = trials.length === first?.trials && trials.every((item) => item.status !== 'killed')
    if (
      first &&
      isWhole &&
      (verdict === 'PASS' || verdict === 'FAIL') &&
      run.attemptsOf(first.item_id).length >= trials.length
    ) {
      settled.push(first.item_id)
    }
  }
  return settled
}

/** What a run used that is now different. Vitest's root is where the run's `vitest_args` say. */
function changedSources(run: Run): string[] {
  const root = run.config.vitest_args.find((arg) => arg.startsWith('--root='))?.slice('--root='.length) ?? '.'
  // A file that `prompt()` or `dataset()` read is also listed as plainly read.
  const sources = new Map(
    run
      .sources()
      .sort((a, b) => Number(b.as === 'read') - Number(a.as === 'read'))
      .map((source) => [source.path, source]),
  )
  return [...sources.values()]
    .filter(({ path, sha256 }) => hashFile(resolve(root, path)) !== sha256)
    .map(({ path, as }) => `${path} (${as === 'read' ? 'a file it read' : as})`)
}

/** Runs the cases that a run lacks or that errored, into a new run that holds its other cases too. */
export async function resume(run: Run, { force, json }: { force: boolean; json: boolean }): Promise<Run> {
  const { config } = run
  if (run.status === 'running') throw new UserError(`Run ${run.id} is still running, as process ${config.process.pid}.`)
  if (config.kind !== 'run' && config.kind !== 'watch')
    throw new UserError(`Run ${run.id} is of kind "${config.kind}", which cannot be resumed.`)
  const changed = force ? [] : changedSources(run)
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
      session: { exceptCases: settledCases(run) },
      options: { runsDir, runId: null, trials, name },
    },
    args: [...sameSelection(run), ...(config.shard ? [`--shard=${config.shard.index}/${config.shard.count}`] : [])],
    output: json ? 'stderr' : 'stdout',
  })
}
