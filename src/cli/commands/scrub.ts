import { resolve } from 'node:path'
import { checkNotAmongRuns } from '../../../reporters/export/outside.js'
import { scrubRun } from '../../../reporters/scrub/run.js'
import { scrubSummaryText } from '../../../reporters/scrub/summary.js'
import { UserError } from '../../errors/user-error.js'
import { findRun } from '../../store/find-runs.js'
import { placeOf } from '../../text/read-file.js'
import { defineCommand } from '../command.js'

export default defineCommand({
  summary: 'Copy a run for sharing, with secrets and e-mail addresses replaced',
  args: '<run>',
  flags: {
    out: { value: 'dir', short: 'o', help: 'The folder to make' },
    pattern: { value: 'regex', multiple: true, help: 'Also replace what this matches; /regex/i ignores case' },
  },
  async run({ args: [ref = ''], flags, runsDir }) {
    if (!flags.out) throw new UserError('Name the copy: runrecord scrub <run> --out <dir>')
    const dir = resolve(flags.out)
    checkNotAmongRuns(runsDir, dir)
    const summary = await scrubRun(findRun(ref, runsDir), dir, flags.pattern)
    return {
      json: { dir, ...summary },
      text: `${scrubSummaryText(summary)}\nWrote ${placeOf(dir)}. Patterns cannot find everything: read it before you share it.`,
    }
  },
})
