import colors from 'picocolors'
import { table } from '../../../reporters/terminal/table.js'
import { countsOf } from '../../store/counts.js'
import { findRuns } from '../../store/find-runs.js'
import { dollars, oneLine, percent } from '../../text/format.js'
import { defineCommand, numberFlag } from '../command.js'

export default defineCommand({
  summary: 'List runs, newest first',
  args: '',
  flags: {
    name: { value: 'eval-name', help: 'Only runs with this name' },
    limit: { value: 'n', help: 'At most this many' },
  },
  async run({ flags, runsDir }) {
    const runs = findRuns(runsDir)
      .filter((run) => flags.name === undefined || run.config.name === flags.name)
      .slice(0, numberFlag('limit', flags.limit, { min: 1, whole: true }))
    const json = runs.map((run) => ({
      run_id: run.id,
      name: run.config.name,
      kind: run.config.kind,
      status: run.status,
      partial: run.result?.partial ?? run.config.partial,
      shard: run.config.shard,
      started_at: run.config.started_at,
      git_sha: run.config.git.sha,
      ...countsOf(run),
      cost_usd: run.result?.cost_usd ?? null,
      dir: run.dir,
    }))
    const rows = json.map((run) => [
      oneLine(run.name === null ? run.run_id : `${run.name}/${run.run_id}`, 260),
      oneLine(run.started_at.slice(0, 16).replace('T', ' ')),
      [
        run.status === 'complete' ? run.status : colors.red(oneLine(run.status)),
        ...(run.partial ? ['partial'] : []),
        ...(run.shard ? [oneLine(`shard ${run.shard.index}/${run.shard.count}`)] : []),
      ].join(', '),
      ...[run.passed, run.failed, run.errored, run.skipped].map(String),
      percent(run.pass_rate),
      dollars(run.cost_usd),
    ])
    const header = ['run', 'started (UTC)', 'status', 'passed', 'failed', 'errored', 'skipped', 'pass rate', 'cost']
    return {
      json,
      text:
        rows.length > 0 ? table(header, rows) : `No runs in ${runsDir}. Make one with \`vitest run --project evals\`.`,
    }
  },
})
