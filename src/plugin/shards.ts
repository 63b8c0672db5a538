// Vitest shards by file, which would leave one large dataset on one machine. So a file that may hold concurrent
// cases goes to every shard, and each runs its part of them. Cases that run in order stay together.
import { readFileSync } from 'node:fs'
import type { TestProject, TestSpecification, Vitest } from 'vitest/node'
import { replaceSharding } from '../host/vitest/selection.js'

const MAY_SPREAD = /\.cases\b|\bconcurrent\b|\bdataset\b/

/** A shard's own eval files, dealt in turn, and those whose concurrent cases all shards share. */
export function dealOut(
  specs: readonly TestSpecification[],
  shard: { index: number; count: number },
): { home: string[]; spread: string[] } {
  const files = specs.map((spec) => spec.moduleId).sort()
  const allConcurrent = specs[0]?.project.config.sequence.concurrent
  return {
    home: files.filter((_, at) => at % shard.count === shard.index - 1),
    spread: files.filter((file) => allConcurrent || MAY_SPREAD.test(readFileSync(file, 'utf8'))),
  }
}

/**
 * Puts our sequencer over the user's, which still shards other projects' files. It gives a way to ask for the eval
 * files of all shards together.
 */
export function shardByCase(vitest: Vitest, project: TestProject): () => TestSpecification[] | undefined {
  const { shard } = vitest.config
  if (!shard) return () => undefined
  let evals: TestSpecification[] | undefined
  replaceSharding(vitest, async (all, theirs) => {
    evals = all.filter((spec) => spec.project === project)
    const others = all.filter((spec) => spec.project !== project)
    const { home, spread } = dealOut(evals, shard)
    const own = evals.filter(({ moduleId }) => home.includes(moduleId) || spread.includes(moduleId))
    // A shard with nothing to do still makes a run, by which a merge knows that it is not missing.
    return [...(own.length > 0 ? own : evals.slice(0, 1)), ...(others.length > 0 ? await theirs(others) : [])]
  })
  return () => evals
}
