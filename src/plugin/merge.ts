import { resolve } from 'node:path'
import { carryOver } from '../../reporters/run-directory/carry-over.js'
import { RunWriter } from '../../reporters/run-directory/writer.js'
import type { Gate } from '../analysis/gates.js'
import { UserError } from '../errors/user-error.js'
import { testVerdicts } from '../store/counts.js'
import { createRun } from '../store/create-run.js'
import { isRun } from '../store/find-runs.js'
import { RunReader } from '../store/open-run.js'
import type { RunResult } from '../store/schema.js'
import { entriesOf } from '../store/walk.js'
import { conclude, findBaseline } from './conclude.js'

/** How many missing shards a refusal names. */
const MOST_NAMED = 100

/** The runs at or under a folder, where a CI job's downloads may have left them. */
export function runsUnder(folder: string, depth = 5): RunReader[] {
  if (isRun(folder)) return [new RunReader(folder)]
  const inner =
    depth === 0
      ? []
      : entriesOf(folder).filter((entry) => entry.isDirectory() && !/^\.|^node_modules$/.test(entry.name))
  return inner.flatMap((entry) => runsUnder(resolve(folder, entry.name), depth - 1))
}

function checkShards(shards: readonly RunReader[]): void {
  const refuse = (problem: string): UserError => new UserError(`Cannot merge: ${problem}`)
  const [first] = shards
  if (!first?.config.shard)
    throw refuse(
      `${first?.dir ?? 'what was given'} is not a shard. Make shards with \`vitest run --project evals --shard 1/2\`.`,
    )
  const { count } = first.config.shard
  const byIndex = new Map<number, RunReader>()
  const hashes = new Map<string, [hash: string, run: RunReader]>()
  const cases = new Map<string, RunReader>()
  for (const run of shards) {
    const { shard, git, name, files } = run.config
    const pair = (other: RunReader): string => `${other.dir} and ${run.dir}`
    if (shard?.count !== count) throw refuse(`${pair(first)} are not shards of one split into ${count}.`)
    if (run.status === 'running') throw refuse(`${run.dir} is still running.`)
    if (git.sha !== first.config.git.sha)
      throw refuse(`${pair(first)} ran on different commits, ${first.config.git.sha} and ${git.sha}.`)
    if (name !== first.config.name || files.join() !== first.config.files.join())
      throw refuse(`${pair(first)} ran different eval files.`)
    const twin = byIndex.get(shard.index)
    if (twin) throw refuse(`shard ${shard.index}/${count} is given twice, as ${pair(twin)}. Leave one out.`)
    byIndex.set(shard.index, run)
    for (const { path, sha256 } of run.sources().filter((source) => source.as !== 'read')) {
      const [known, other] = hashes.get(path) ?? [sha256, run]
      if (known !== sha256 && other !== run) throw refuse(`${pair(other)} ran with different contents of ${path}.`)
      hashes.set(path, [known, other])
    }
    for (const { id } of testVerdicts(run)) {
      const other = cases.get(id)
      if (other) throw refuse(`${pair(other)} both ran ${id}. A file must declare the same cases on every machine.`)
      cases.set(id, run)
    }
  }
  const indexes = Array.from({ length: Math.min(count, shards.length + MOST_NAMED) }, (_, at) => at + 1)
  const missing = indexes.filter((index) => !byIndex.has(index))
  if (missing.length > 0) throw refuse(`shard ${missing.map((index) => `${index}/${count}`).join(', ')} is missing.`)
}

/** Joins all the shards of a run into a new one, and applies the gates to the whole. `others` fail it regardless. */
export async function mergeShards(
  given: readonly RunReader[],
  into: { runsDir: string; runId?: string; others?: string[] },
): Promise<{ dir: string; result: RunResult }> {
  const shards = given.toSorted((a, b) => (a.config.shard?.index ?? 0) - (b.config.shard?.index ?? 0))
  checkShards(shards)
  const { config } = shards[0] as RunReader
  const { gate, report } = config.options as { gate?: Gate; report?: boolean }
  const baseline = findBaseline(gate, config.name, into.runsDir)
  const partial = shards.some((run) => run.result?.partial ?? run.config.partial)
  const started_at = shards.map((run) => run.config.started_at).sort()[0]
  const fields = { run_id: into.runId, shard: null, partial, started_at, parents: shards.map((run) => run.id) }
  const writer = new RunWriter(createRun(into.runsDir, { ...config, ...fields }))

  const [unfinished, others]: [string[], string[]] = [[], [...(into.others ?? [])]]
  for (const run of shards) {
    const before = writer.tally.cases.length
    // The merged run would keep no trace of a lost line, so it must not pass for whole.
    for (const damage of carryOver(run.dir, writer)) unfinished.push(`Shard ${run.config.shard?.index}: ${damage}`)
    const lost = (run.result?.num_cases ?? 0) - (writer.tally.cases.length - before)
    const problems = (run.result?.problems ?? ['Its process was killed.']).map(
      (problem) => `Shard ${run.config.shard?.index}: ${problem}`,
    )
    if (lost > 0)
      unfinished.push(`Shard ${run.config.shard?.index}: ${run.dir} lacks the records of ${lost} of its cases.`)
    ;(run.status === 'complete' ? others : unfinished).push(...problems)
  }
  const result = await conclude(writer, {
    gate,
    baseline,
    unfinished,
    others,
    partial,
    report: report !== false,
    runsDir: into.runsDir,
  })
  return { dir: writer.dir, result }
}
