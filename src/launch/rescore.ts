import { join } from 'node:path'
import { UserError } from '../errors/user-error.js'
import { IN_RUN } from '../store/layout.js'
import type { RunReader } from '../store/open-run.js'
import { walkCases } from '../store/walk.js'
import { launchVitest, sameSelection } from './vitest.js'

/** Runs today's eval files against a run's stored records. The result is a run of its own in `<run>/rescores/`. */
export async function rescoreThroughVitest(run: RunReader, { json }: { json: boolean }): Promise<RunReader> {
  if (walkCases(run.dir).next().done) {
    throw new UserError(`Run ${run.id} has no records, so only its outputs can be graded again. Use --judge <ref>.`)
  }
  return launchVitest({
    order: {
      into: join(run.dir, IN_RUN.rescores),
      config: { kind: 'rescore', parents: [run.id] },
      storedRun: run.dir,
      options: { mode: 'live', runId: null },
    },
    args: sameSelection(run),
    output: json ? 'stderr' : 'stdout',
  })
}
