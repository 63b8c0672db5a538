import { resume } from '../../launch/resume.js'
import { findRun } from '../../store/find-runs.js'
import { defineCommand } from '../command.js'

export default defineCommand({
  summary: 'Run the cases that a run lacks or that errored, into a new complete run',
  args: '<run>',
  flags: { force: { help: 'Resume although a prompt, the code or a dataset has changed' } },
  async run({ args: [ref = ''], flags, runsDir, json }) {
    const old = findRun(ref, runsDir)
    const run = await resume(old, { force: flags.force, json })
    return {
      json: { run_id: run.id, dir: run.dir, status: run.status, resumed_from: old.id, result: run.result },
      text: `Resumed ${old.id} as ${run.id}.`,
      failed: run.result?.exit_code !== 0,
    }
  },
})
