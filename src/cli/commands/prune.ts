import { relative } from 'node:path'
import { table } from '../../../reporters/terminal/table.js'
import { pruneRuns } from '../../store/prune.js'
import { oneLine, plural } from '../../text/format.js'
import { defineCommand, numberFlag } from '../command.js'

const megabytes = (bytes: number | null): string => (bytes === null ? 'unknown' : (bytes / 1e6).toFixed(2))

export default defineCommand({
  summary: 'Compress the records of old runs, and drop those of older ones',
  args: '',
  flags: {
    'compress-after': { value: 'days', help: 'Compress the records of runs this old (default 7)' },
    'drop-after': { value: 'days', help: 'Drop the records of runs this old (default 90)' },
    'dry-run': { help: 'Say what would be done, and change nothing' },
  },
  async run({ flags, runsDir }) {
    const dryRun = flags['dry-run'] === true
    const runs = pruneRuns(runsDir, {
      compressAfterDays: numberFlag('compress-after', flags['compress-after']) ?? 7,
      dropAfterDays: numberFlag('drop-after', flags['drop-after']) ?? 90,
      dryRun,
    })
    const rows = runs.map(({ dir, age_days, action, files, bytes, freed_bytes }) => [
      oneLine(relative(runsDir, dir), 260),
      String(age_days),
      action,
      String(files),
      megabytes(bytes),
      megabytes(freed_bytes),
    ])
    const freed = megabytes(runs.reduce((sum, run) => sum + (run.freed_bytes ?? 0), 0))
    const total = dryRun
      ? 'This was a dry run: nothing was changed.'
      : `Freed ${freed} MB in ${plural(runs.length, 'run')}.`
    const listing = table(['run', 'days old', 'action', 'files', 'MB', 'MB freed'], rows)
    return {
      json: { dry_run: dryRun, runs },
      text: runs.length > 0 ? `${listing}\n\n${total}` : `Nothing to prune in ${oneLine(runsDir, 260)}.`,
    }
  },
})
