import { existsSync } from 'node:fs'
import { runSummary } from '../../../reporters/terminal/summary.js'
import { UserError } from '../../errors/user-error.js'
import { mergeShards, runsUnder } from '../../plugin/merge.js'
import { findRun } from '../../store/find-runs.js'
import type { RunReader } from '../../store/open-run.js'
import { placeOf } from '../../text/read-file.js'
import { defineCommand } from '../command.js'
import { runIdFlag, runIdOf } from '../run-id.js'

function shardsAt(ref: string, runsDir: string): RunReader[] {
  if (!existsSync(ref)) return [findRun(ref, runsDir)]
  const runs = runsUnder(ref)
  const shards = runs.length === 1 ? runs : runs.filter((run) => run.config.shard)
  if (shards.length === 0) throw new UserError(`There is no shard's run in ${ref}.`)
  return shards
}

export default defineCommand({
  summary: 'Join the runs of all shards into one, and apply the gates to the whole',
  args: '<dirs...>',
  flags: { 'run-id': runIdFlag },
  async run({ args, flags, runsDir }) {
    const shards = args.flatMap((ref) => shardsAt(ref, runsDir))
    const { dir, result } = await mergeShards(shards, {
      runsDir,
      runId: runIdOf(flags['run-id']),
    })
    return { json: { dir, ...result }, text: runSummary(result, placeOf(dir)), failed: result.exit_code !== 0 }
  },
})
