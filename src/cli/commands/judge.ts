import { join } from 'node:path'
import { pairwiseText } from '../../../reporters/terminal/pairwise.js'
import { UserError } from '../../errors/user-error.js'
import { judgeCase, tally } from '../../pairwise/compare.js'
import { openSides } from '../../pairwise/sides.js'
import type { PriceOverrides } from '../../prices/price.js'
import { FORMAT_VERSION } from '../../record/blank.js'
import { loadModel, MeteredModel } from '../../regrade/metered-model.js'
import { inOrder } from '../../regrade/pool.js'
import { newRunId, prepareRunsDir } from '../../store/create-run.js'
import { IN_RUN, IN_RUNS } from '../../store/layout.js'
import { type PairwiseCase, type PairwiseResult, storePairwise } from '../../store/pairwise.js'
import { reaches } from '../../store/verdicts.js'
import { dollars } from '../../text/format.js'
import { placeOf } from '../../text/read-file.js'
import { defineCommand, numberFlag } from '../command.js'
import { concurrencyFlag, concurrencyOf, exitWhenPrinted } from '../judge-commands.js'

const TIMEOUT_MS = 120_000

export default defineCommand({
  summary: 'Judge two runs head to head, case by case, or two records, traces or eval records',
  args: '<a> <b>',
  flags: {
    goal: { value: 'text', help: "What the better output does (default: each case's own goal)" },
    model: { value: 'model', help: 'The judge: anthropic:<id>, openai:<id>, or a module that exports a model' },
    samples: { value: 'n', help: 'How often to judge each pair in both orders (default: 1)' },
    'min-win-rate': { value: 'ratio', help: 'Exit 1 unless b wins this share of all cases, from 0 to 1' },
    'budget-usd': { value: 'usd', help: 'Start no further call once this much is spent' },
    concurrency: concurrencyFlag,
  },
  async run({ args: [first = '', second = ''], flags, runsDir }) {
    const { goal } = flags
    const samples = numberFlag('samples', flags.samples, { min: 1, max: 100, whole: true }) ?? 1
    const least = numberFlag('min-win-rate', flags['min-win-rate'], { max: 1 })
    const budget = numberFlag('budget-usd', flags['budget-usd'])
    const concurrency = concurrencyOf(flags.concurrency)
    if (flags.model === undefined) throw new UserError('Name the judge: --model anthropic:<id> or --model openai:<id>.')
    if (goal?.trim() === '') throw new UserError('--goal is empty. Say what the better output does.')
    const [a, b] = await openSides([first, second], runsDir)
    if (goal === undefined && ![...a.cases.values(), ...b.cases.values()].flat().some((entry) => entry.goal))
      throw new UserError('No case has a goal of its own. Say what the better output does: --goal <text>.')

    const prices = b.run?.config.options.prices as PriceOverrides | undefined
    const model = new MeteredModel(await loadModel(flags.model), { timeout: TIMEOUT_MS, prices, runsDir })
    prepareRunsDir(runsDir)
    let ranOut = false
    const ask = (prompt: string): ReturnType<MeteredModel['ask']> => {
      ranOut = budget !== undefined && (model.costUsd ?? 0) >= budget
      if (ranOut) throw new UserError(`the budget of ${dollars(budget ?? null)} ran out.`)
      return model.ask(prompt)
    }
    // A case that neither run attempted is no part of the comparison.
    const ids = [...new Set([...b.cases.keys(), ...a.cases.keys()])].filter((id) =>
      [a, b].some((side) => side.cases.get(id)?.some((entry) => entry.problem !== 'was skipped')),
    )
    const judged = inOrder(ids, concurrency, (id) =>
      judgeCase(id, { a: a.cases.get(id), b: b.cases.get(id) }, { ask, goal, samples }),
    )
    const per_case: PairwiseCase[] = []
    for await (const one of judged) {
      per_case.push(one)
      if (per_case.length % 25 === 0) console.error(`Judged ${per_case.length} of ${ids.length} cases`)
    }
    exitWhenPrinted()

    const result: PairwiseResult = {
      format_version: FORMAT_VERSION,
      run_a: a.label,
      run_b: b.label,
      ...tally(per_case),
      judged_at: new Date().toISOString(),
      goal: goal ?? null,
      model: flags.model,
      served_models: [...model.served].sort(),
      samples,
      cost_usd: model.costUsd,
      unpriced_calls: model.unpriced,
      per_case,
    }
    const path = b.run
      ? storePairwise(join(b.run.dir, IN_RUN.pairwise), a.label, result)
      : storePairwise(join(runsDir, IN_RUNS.pairwise), newRunId(), result)
    const gate = least === undefined ? null : { least, met: reaches(result.wins_b, result.cases_compared, least) }
    return {
      json: { ...result, gate_met: gate?.met ?? null, path },
      text: pairwiseText(result, gate, placeOf(path)),
      // A comparison that gave no verdict at all, or stopped half-way, must not look done to a script.
      failed: gate?.met === false || ranOut || result.errors === result.cases_compared,
    }
  },
})
