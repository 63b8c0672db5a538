import { dirname } from 'node:path'
import { UserError } from '../../errors/user-error.js'
import { acceptRun, baselinesIn, failedItsGate } from '../../store/acceptance.js'
import { findRun, isComparable } from '../../store/find-runs.js'
import { oneLine } from '../../text/format.js'
import { defineCommand } from '../command.js'

export default defineCommand({
  summary: 'Let a run that failed its gate be the baseline (by default the latest run)',
  args: '[run]',
  flags: { reason: { value: 'text', help: 'Why its results are accepted; stored with the run' } },
  async run({ args: [ref = 'latest'], flags, runsDir }) {
    const run = findRun(ref, runsDir)
    if (!isComparable(run) || run.result?.cases.pass_rate === null) {
      const what =
        run.status !== 'complete'
          ? run.status
          : isComparable(run)
            ? 'without a scored case'
            : 'only a part of the suite'
      throw new UserError(
        `Run ${run.id} is ${what}, so it cannot be a baseline. Name a whole run: \`runrecord list\` shows them.`,
      )
    }
    const acceptance = failedItsGate(run) ? acceptRun(run, flags.reason ?? null) : null
    const [baseline = run] = baselinesIn(dirname(run.dir), run.config)
    const done = acceptance ? `Accepted run ${run.id}.` : `Run ${run.id} failed no gate, so there is nothing to accept.`
    const now = baseline.dir === run.dir ? 'it' : `the newer run ${baseline.id}`
    return {
      json: { run_id: run.id, acceptance, baseline: baseline.id },
      text: oneLine(`${done} The gate \`baseline: 'latest'\` compares with ${now}.`, 600),
    }
  },
})
