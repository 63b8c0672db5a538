import { existsSync } from 'node:fs'
import { join } from 'node:path'
import { UserError } from '../../errors/user-error.js'
import { checkFolderName } from '../../store/create-run.js'
import { readIfThere } from '../../store/files.js'
import { IN_RUN } from '../../store/layout.js'
import { policiesOf } from '../case-flags.js'
import { defineCommand, numberFlag } from '../command.js'
import { runIdFlag, runIdOf } from '../run-id.js'

export default defineCommand({
  summary: 'Run an agent on a file of inputs, with no test file',
  args: '',
  flags: {
    agent: { value: 'file[:export]', help: 'The agent; a folder means its main file (default export name: main)' },
    inputs: { value: 'file|dir', help: 'The inputs, as JSON, JSONL, YAML or CSV' },
    goal: { value: 'text', help: 'One input with this goal, in place of --inputs' },
    graders: { value: 'module', help: 'A module whose default export is an array of judges' },
    'judge-model': { value: 'model', help: 'Grade each goal with this model: anthropic:<id> or openai:<id>' },
    tool: { value: 'name=policy', multiple: true, help: 'Give a tool or a glob a policy: live, auto, replay or deny' },
    'run-id': runIdFlag,
    name: { value: 'eval-name', help: "Keep the suite's runs in a folder of this name" },
    concurrency: { value: 'n', help: 'How many inputs run at once (default: 5, or 1 with --no-continue-on-error)' },
    timeout: { value: 'ms', help: 'Milliseconds for each input; 0 for no limit (default: 120000)' },
    'no-continue-on-error': { help: 'Start no further input once one has errored' },
  },
  async run({ flags, runsDir, json }) {
    const { agent, inputs, goal, graders, 'judge-model': model, name } = flags
    const runId = runIdOf(flags['run-id'])
    if (name !== undefined) checkFolderName(name, 'The name')
    if (runId !== undefined) checkFolderName(runId, 'The run id')
    if (runId !== undefined && existsSync(join(runsDir, name ?? '', runId)))
      throw new UserError(`The run ${runId} already exists, and a run is never overwritten. Choose another run id.`)

    const [{ prepareSuite }, { launchVitest }] = await Promise.all([
      import('../../input-suite/prepare-suite.js'),
      import('../../launch/vitest.js'),
    ])
    const { launch } = await prepareSuite({
      ...{ agent, inputs, goal, graders, model, runsDir },
      concurrency: numberFlag('concurrency', flags.concurrency, { min: 1, max: 1024, whole: true }),
      timeout: numberFlag('timeout', flags.timeout, { whole: true }),
      ...(flags.tool?.length && { tools: policiesOf(flags.tool) }),
      continueOnError: !flags['no-continue-on-error'],
    })
    const run = await launchVitest({
      ...launch,
      order: { ...launch.order, options: { ...launch.order.options, runId, name } },
      output: json ? 'stderr' : 'stdout',
    })
    const summary = readIfThere(join(run.dir, IN_RUN.inputsSummary))
    if (!summary) throw new UserError(`Run ${run.id} was cut short. \`runrecord resume ${run.id}\` runs the rest.`)
    const ungraded =
      (graders ?? model)
        ? ''
        : '\nNothing was graded: an input passed if its agent returned. Add --judge-model or --graders.'
    return {
      json: { ...JSON.parse(summary.toString()), dir: run.dir, status: run.status },
      text: `Each input's result is in ${IN_RUN.inputsSummary} of run ${run.id}.${ungraded}`,
      failed: run.result?.exit_code !== 0,
    }
  },
})
