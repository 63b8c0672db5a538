// `runrecord optimize`, from its settings to its result.
import { createTwoFilesPatch } from 'diff'
import { candidateLine, type OptimizeResult } from '../../reporters/terminal/optimize.js'
import type { PriceOverrides } from '../prices/price.js'
import type { RunRecord } from '../record/schema.js'
import { loadModel, MeteredModel } from '../regrade/metered-model.js'
import { plural } from '../text/format.js'
import { Bench } from './bench.js'
import type { SearchSuite } from './candidate-run.js'
import { copyWarning, gainOf, hackingWarning, judgeHeldOut, outageWarning, overlapWarning } from './outcome.js'
import { openSuites, scoreBaseline } from './prepare.js'
import { modelProposer, moduleProposer, type Proposer } from './proposer.js'
import { meanScore, trialsOf } from './score.js'
import { type Candidate, type Evaluation, search as runSearch, type Scored } from './search.js'
import { type Search, type State, save } from './state.js'
import type { Target } from './targets.js'

const PROPOSER_LIMITS = { timeout: 600_000, maxTokens: 8192 }

type SearchConclusion = Pick<OptimizeResult, 'outcome' | 'reason' | 'held_out' | 'warnings'>

/** Loaded before anything is spent. A model's prices are known only once the user's config has been run. */
async function loadProposer(state: State, runsDir: string): Promise<(prices: PriceOverrides | undefined) => Proposer> {
  if (state.options.proposer !== undefined) {
    const proposer = await moduleProposer(state.options.proposer)
    return () => proposer
  }
  const model = await loadModel(state.options.model ?? '')
  return (prices) => (given) => {
    const metered = new MeteredModel(model, { ...PROPOSER_LIMITS, prices, runsDir })
    return modelProposer(metered)(given).finally(() => {
      state.proposer_cost_usd += metered.costUsd ?? 0
      state.proposer_unpriced_calls += metered.unpriced
    })
  }
}

/** Scores the baseline and the winner on the held-out cases, which nothing has run before this. */
async function conclude(
  state: State,
  bench: Bench,
  baseline: Evaluation,
  best: Scored,
  heldOut?: SearchSuite,
): Promise<SearchConclusion> {
  const plain = { held_out: null, warnings: [] }
  if (best.id === 0) return { ...plain, outcome: 'no_gain', reason: 'No gain: no candidate beat the baseline.' }
  const original = state.targets.map(({ text }) => text)
  const before = heldOut && (await bench.evaluate(heldOut, original, true))
  const only = before?.cases.map((one) => one.case_id) ?? []
  const after = heldOut && only.length > 0 ? await bench.evaluate({ ...heldOut, only }, best.texts, true) : undefined

  const records = (evaluation?: Evaluation): RunRecord[] =>
    evaluation ? Array.from(bench.runOf(evaluation).cases(), trialsOf).flat() : []
  const [training, held] = [records(baseline), after ? records(before) : []]
  const winning = [...records(best.full), ...records(after)]
  const looks = state.evaluations.filter((one) => one.held_out).length - 1
  const warnings = [
    hackingWarning([...training, ...held], winning),
    outageWarning([...training, ...held], winning),
    copyWarning(training, original, best.texts),
    overlapWarning(training, held),
    looks > 1
      ? `The held-out cases have now scored ${looks} winners of this search, which flatters the best.`
      : undefined,
  ].filter((warning) => warning !== undefined)

  if (before && after)
    return { ...judgeHeldOut(before.cases, after.cases), held_out: gainOf(before.cases, after.cases), warnings }
  if (!heldOut) {
    const reason = 'Nothing was held out, so the gain may not carry over to other cases. Use --validation-split.'
    return { ...plain, outcome: 'unvalidated', reason, warnings }
  }
  const why =
    before?.cases.length === 0 ? 'No held-out case ran' : 'The budget ran out before the held-out cases were scored'
  return { ...plain, outcome: 'unconfirmed', reason: `${why}, so the gain is not confirmed.`, warnings }
}

function diffOf(targets: readonly Target[], texts: readonly string[]): string {
  const patches = targets.map(({ name, path, text }, at) => {
    const label = path === null ? `optimizable:${name}` : name
    return text === texts[at]
      ? ''
      : createTwoFilesPatch(label, label, text, texts[at] ?? '').replace(/^[\s\S]*?(?=^--- )/m, '')
  })
  return patches.join('')
}

function summaryOf({ id, parent, rejected, batch, full }: Candidate): OptimizeResult['candidates'][number] {
  const scores = { batch_score: batch && meanScore(batch.cases), score: full && meanScore(full.cases) }
  return { id, parent, rejected, ...scores, run: (full ?? batch)?.run ?? null }
}

/** Runs a search to its end, or on from where it was stopped. It changes no file of the user's. */
export async function optimize(search: Search, runsDir: string, tell: (line: string) => void): Promise<OptimizeResult> {
  const { state } = search
  const proposerAt = await loadProposer(state, runsDir)
  const bench = new Bench(search)
  const { training, heldOut } = await openSuites(search, bench, runsDir)
  save(search)
  tell(`Search ${state.id}. If it is stopped, \`runrecord optimize --resume ${state.id}\` goes on.`)
  const baseline = await scoreBaseline(search, bench, training)
  bench.reserve(baseline, 2 * ((heldOut?.only ?? heldOut?.caseIds)?.length ?? 0))
  const proposer = proposerAt(bench.runOf(baseline).config.options.prices as PriceOverrides | undefined)

  const original = state.targets.map(({ text }) => text)
  const candidates: Candidate[] = []
  const { best, stopped } = await runSearch(original, baseline, state.options, {
    evaluate: (texts, only) => bench.evaluate({ ...training, only }, texts, false),
    propose: (request) => bench.propose(proposer, request),
    onCandidate(candidate) {
      candidates.push(candidate)
      state.candidates[candidate.id] = candidate
      save(search)
      tell(candidateLine(summaryOf(candidate), state.options.iterations, bench.spentUsd))
    },
  })
  if (heldOut && best.id !== 0) tell(`Scoring the baseline and candidate ${best.id} on the held-out cases`)
  const { warnings, ...conclusion } = await conclude(state, bench, baseline, best, heldOut)
  if (state.options.budgetUsd !== undefined && bench.unpricedCalls > 0)
    warnings.push(`The budget does not cover ${plural(bench.unpricedCalls, 'call')} of unknown price.`)
  const { cases, baseline: from, best: to, gain } = gainOf(baseline.cases, best.full.cases)
  return {
    id: state.id,
    dir: search.dir,
    ...conclusion,
    recommended: conclusion.outcome === 'gain' || conclusion.outcome === 'unvalidated',
    stopped,
    best: best.id,
    training: { cases, baseline: from, best: to, gain },
    holds_out: heldOut !== undefined,
    targets: state.targets.map(({ name, path, text }, at) => ({
      name,
      path,
      before: text,
      after: best.texts[at] ?? text,
    })),
    diff: diffOf(state.targets, best.texts),
    candidates: candidates.map(summaryOf),
    cost_usd: bench.spentUsd === 0 && bench.unpricedCalls > 0 ? null : bench.spentUsd,
    unpriced_calls: bench.unpricedCalls,
    warnings,
    written: [],
  }
}
