import { join } from 'node:path'
import { type OptimizeResult, optimizeText } from '../../../reporters/terminal/optimize.js'
import { isUserError, UserError } from '../../errors/user-error.js'
import type { Search, StoredSettings } from '../../optimize/state.js'
import { IN_SEARCH } from '../../store/layout.js'
import { RunReader } from '../../store/open-run.js'
import { printable } from '../../text/format.js'
import { caseFlags, caseSourceOf } from '../case-flags.js'
import { type CliCommand, choiceFlag, defineCommand, numberFlag } from '../command.js'
import { exitWhenPrinted } from '../judge-commands.js'

const FLAGS = {
  prompt: { value: 'file', multiple: true, help: 'A prompt file to rewrite' },
  optimizable: {
    value: 'name',
    multiple: true,
    help: 'A marked text to rewrite (default: all, unless --prompt is given)',
  },
  model: { value: 'model', help: 'The proposer: anthropic:<id>, openai:<id>, or a module that exports a model' },
  proposer: { value: 'module', help: 'In place of a model: a function from { text, feedback } to a new text' },
  ...caseFlags,
  'validation-split': { value: 'ratio', help: 'Hold out this share of the cases, such as 0.3' },
  'validation-inputs': { value: 'file|dir', help: 'With --agent: inputs to hold out' },
  strategy: { value: 'pareto|greedy', help: 'How a parent is picked (default: pareto)' },
  iterations: { value: 'n', help: 'How many rewrites to try (default: 10)' },
  'batch-size': { value: 'n', help: 'How many cases a rewrite is made from and first tried on (default: 3)' },
  'budget-usd': { value: 'usd', help: 'The most to spend on cases, judges and the proposer' },
  seed: { value: 'seed', help: 'Decides the split, the parents and the batches (default: 0)' },
  resume: { value: 'id|latest', help: 'Go on with a search; --iterations and --budget-usd may be raised' },
  write: { help: 'Apply the winner, if it is recommended and its source has not changed' },
} as const

type OptimizeFlags = Parameters<CliCommand<typeof FLAGS>['run']>[0]['flags']

function limitsOf(flags: OptimizeFlags): Partial<Pick<StoredSettings, 'iterations' | 'budgetUsd'>> {
  const iterations = numberFlag('iterations', flags.iterations, { min: 1, whole: true })
  const budgetUsd = numberFlag('budget-usd', flags['budget-usd'])
  return { ...(iterations !== undefined && { iterations }), ...(budgetUsd !== undefined && { budgetUsd }) }
}

function settingsOf(flags: OptimizeFlags, filters: string[]): StoredSettings {
  const { model, proposer, agent, graders, 'validation-inputs': validationInputs } = flags
  const validationSplit = numberFlag('validation-split', flags['validation-split'], { max: 1 })
  if (validationSplit === 0 || validationSplit === 1)
    throw new UserError('--validation-split needs a share above 0 and below 1, such as 0.3.')
  if (validationInputs !== undefined && validationSplit !== undefined)
    throw new UserError('Give --validation-inputs or --validation-split, not both.')
  if (validationInputs !== undefined && agent === undefined)
    throw new UserError('--validation-inputs goes with --agent. For eval files, use --validation-split <ratio>.')
  if ((model ?? proposer) === undefined)
    throw new UserError(
      'Name who writes the rewrites: --model anthropic:<id>, --model openai:<id> or --proposer <module>.',
    )
  const source = caseSourceOf(flags, filters)
  // The model grades goals where it has no other job or there is no other grader.
  if (agent !== undefined && (graders === undefined || proposer !== undefined)) source.goalModel ??= model
  return {
    source,
    prompts: flags.prompt,
    names: flags.optimizable,
    model,
    proposer,
    validationInputs,
    validationSplit,
    strategy: choiceFlag('strategy', flags.strategy, ['pareto', 'greedy']) ?? 'pareto',
    batchSize: numberFlag('batch-size', flags['batch-size'], { min: 1, whole: true }) ?? 3,
    seed: flags.seed ?? '0',
    iterations: 10,
    ...limitsOf(flags),
  }
}

async function openSearch(flags: OptimizeFlags, filters: string[], runsDir: string): Promise<Search> {
  const { newSearch, reopenSearch } = await import('../../optimize/state.js')
  if (flags.resume === undefined) return newSearch(runsDir, settingsOf(flags, filters))
  const fixed = (Object.keys(FLAGS) as (keyof OptimizeFlags)[])
    .filter((name) => !['resume', 'write', 'iterations', 'budget-usd'].includes(name))
    .find((name) => [flags[name] ?? []].flat().length > 0)
  if (fixed || filters.length > 0) {
    throw new UserError(
      `A search keeps its settings, so ${fixed ? `--${fixed}` : 'a file filter'} does not go with --resume. Only --iterations, --budget-usd and --write do.`,
    )
  }
  const search = reopenSearch(runsDir, flags.resume)
  Object.assign(search.state.options, limitsOf(flags))
  return search
}

/** A refusal is told and not thrown, so that the diff is still printed. */
async function write({ dir, state }: Search, result: OptimizeResult): Promise<string[]> {
  const { writeTargets } = await import('../../optimize/write.js')
  try {
    if (!result.recommended) throw new UserError('The search found nothing to recommend.')
    const texts = result.targets.map(({ after }) => after)
    return writeTargets(state.targets, texts, new RunReader(join(dir, IN_SEARCH.runs, state.baseline?.run ?? '')), dir)
  } catch (error) {
    if (!isUserError(error)) throw error
    console.error(`runrecord: Nothing was written. ${printable(error.message)}`)
    return []
  }
}

export default defineCommand({
  summary: "Rewrite prompts to raise the suite's score, and check the gain on held-out cases",
  args: '[file filters...]',
  flags: FLAGS,
  async run({ args, flags, runsDir }) {
    const search = await openSearch(flags, args, runsDir)
    const { optimize } = await import('../../optimize/optimize.js')
    const result = await optimize(search, runsDir, console.error)
    if (flags.write) result.written = await write(search, result)
    exitWhenPrinted()
    return { json: result, text: optimizeText(result), failed: flags.write && result.written.length === 0 }
  },
})
