// Answers the search's questions: from the saved state where it can, and otherwise by spending.

import { join } from 'node:path'
import { hashValue } from '../json/hash.js'
import { CALL_LISTS } from '../record/call-lists.js'
import { spendOf } from '../record/metrics.js'
import { mean } from '../stats/describe.js'
import { findRuns } from '../store/find-runs.js'
import { IN_SEARCH } from '../store/layout.js'
import { RunReader } from '../store/open-run.js'
import { runCandidate, type SearchSuite, spendOfRun } from './candidate-run.js'
import { feedbackOn } from './feedback.js'
import type { Proposer } from './proposer.js'
import { scoreRun } from './score.js'
import type { Evaluation, ProposalRequest } from './search.js'
import { type Search, save } from './state.js'
import { overridesOf } from './targets.js'

/** The runs and the spending of one search. */
export class Bench {
  /** The folder of the candidates' runs. */
  readonly runs: string
  readonly #search: Search
  #runsUsd = 0
  #runsUnpriced = 0
  #caseUsd = 0
  #reserveUsd = 0

  constructor(search: Search) {
    this.#search = search
    this.runs = join(search.dir, IN_SEARCH.runs)
    // Read off the runs, so that one which was killed half-way counts too.
    for (const run of findRuns(this.runs)) this.#count(run)
  }

  /** What the cases, their judges and the proposer are known to have cost. */
  get spentUsd(): number {
    return this.#runsUsd + this.#search.state.proposer_cost_usd
  }

  /** How many calls `spentUsd` lacks. */
  get unpricedCalls(): number {
    return this.#runsUnpriced + this.#search.state.proposer_unpriced_calls
  }

  /** The run that an evaluation came from. */
  runOf({ run }: Evaluation): RunReader {
    return new RunReader(join(this.runs, run))
  }

  /** Sets aside enough of the budget to run `cases` more, at what the baseline's cost without replay. */
  reserve(baseline: Evaluation, cases: number): void {
    const asIfLive = <Call>(calls: Call[]): Call[] => calls.map((call) => ({ ...call, replayed: false }))
    const costs = Array.from(this.runOf(baseline).cases(), (attempts) =>
      attempts.reduce(
        (sum, record) =>
          sum + spendOf({ ...record, ...Object.fromEntries(CALL_LISTS.map((list) => [list, asIfLive(record[list])])) }),
        0,
      ),
    )
    this.#caseUsd = mean(costs) ?? 0
    this.#reserveUsd = this.#caseUsd * cases
  }

  /** Runs a suite with these texts. It gives undefined if the budget did not last. */
  async run(suite: SearchSuite, texts: string[], left = this.#left()): Promise<RunReader | undefined> {
    if (left <= 0) return undefined
    const overrides = overridesOf(this.#search.state.targets, texts)
    const run = await runCandidate(suite, this.runs, { overrides, budgetUsd: Number.isFinite(left) ? left : undefined })
    return this.#count(run) ? undefined : run
  }

  /** The scores of `suite.only`, or of all its cases. Only held-out cases may use the reserve. */
  async evaluate(suite: SearchSuite, texts: string[], held_out: boolean): Promise<Evaluation | undefined> {
    const { evaluations } = this.#search.state
    const key = hashValue([texts, suite.only?.toSorted() ?? null, held_out])
    const known = evaluations.find((one) => one.key === key)
    if (known) return { run: known.run, cases: known.cases }
    const left = this.#left() - (held_out ? 0 : this.#reserveUsd)
    // A run that cannot finish is wasted.
    if (!held_out && left < this.#caseUsd * (suite.only?.length ?? 0)) return undefined
    const run = await this.run(suite, texts, left)
    if (!run) return undefined
    const evaluation = { run: run.id, cases: scoreRun(run, suite.only) }
    evaluations.push({ ...evaluation, key, held_out })
    save(this.#search)
    return evaluation
  }

  /** One rewrite, from the records of the parent's own run. */
  async propose(
    proposer: Proposer,
    { iteration, parent, target, caseIds, rejections }: ProposalRequest,
  ): Promise<string | undefined> {
    const { proposals, targets } = this.#search.state
    if (iteration <= proposals.length) return proposals[iteration - 1]
    const left = this.#left() - this.#reserveUsd
    if (left <= 0 || left < this.#caseUsd * caseIds.length) return undefined
    const run = this.runOf(parent.full)
    const feedback = [
      ...caseIds.map((id) => feedbackOn(run.attemptsOf(id))),
      ...rejections.slice(-5).map((reason) => `An earlier rewrite of this text was rejected: ${reason}`),
    ].join('\n\n')
    const text = parent.texts[target] ?? ''
    try {
      const rewrite = await proposer({ name: targets[target]?.name ?? '', text, feedback })
      // A file keeps its line endings, and what is scored is what would be written.
      proposals.push(/\r\n/.test(text) && !/(?<!\r)\n/.test(text) ? rewrite.replace(/\r?\n/g, '\r\n') : rewrite)
      return proposals.at(-1)
    } finally {
      save(this.#search)
    }
  }

  #left(): number {
    return (this.#search.state.options.budgetUsd ?? Number.POSITIVE_INFINITY) - this.spentUsd
  }

  /** Adds a run to the totals, and says whether its budget ran out. */
  #count(run: RunReader): boolean {
    this.#runsUsd += spendOfRun(run)
    this.#runsUnpriced += run.result?.unpriced_calls ?? 0
    return run.result?.stopped?.by === 'budget'
  }
}
