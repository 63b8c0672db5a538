// Runs the search's tries through the user's Vitest. Each try is one trial of its case.
import { join } from 'node:path'
import { UserError } from '../errors/user-error.js'
import { launchVitest } from '../launch/vitest.js'
import type { TrialPlan } from '../plan/trial-plan.js'
import { attemptFolder } from '../store/folders.js'
import type { RunReader } from '../store/open-run.js'
import { addBatch } from '../store/why.js'
import { oneLine } from '../text/format.js'
import type { RunDifferences } from './differences/differences.js'
import type { ComparedCase } from './runs.js'
import { SearchStopped, type Try } from './search/tries.js'
import type { Spend } from './spend.js'
import { nameOf, StoredTries, type StoredTry } from './stored-tries.js'

/** What an experiment is made of. */
export interface ExperimentSetup {
  baseline: RunReader
  run: RunReader
  cases: ReadonlyMap<string, ComparedCase>
  differences: RunDifferences
  /** Where its runs are kept. */
  folder: string
  budgetUsd: number | undefined
  /** Told of each start of Vitest, before it. */
  onBatch(purpose: string, tries: number, spent: Spend): void
}

/** Answers the search from stored tries where it can, and otherwise by spending. */
export class TryRunner {
  readonly stored: StoredTries
  readonly #setup: ExperimentSetup

  constructor(setup: ExperimentSetup) {
    this.#setup = setup
    this.stored = new StoredTries(setup.folder)
    for (const { caseId, old, current } of setup.cases.values())
      for (const record of [old, current]) this.stored.notePrice(caseId, record)
  }

  /** The search's `RunTries`. */
  async run(tries: readonly Try[], purpose: string): Promise<(boolean | null)[]> {
    const outcomeOf = (one: Try): boolean | null => this.#find(one.caseId, one)?.passed ?? null
    const wanted = tries.filter((one) => outcomeOf(one) === null)
    // Half a comparison is of no use, so the whole must fit.
    const most = wanted.reduce((sum, { caseId }) => sum + (this.stored.dearest.get(caseId) ?? 0), 0)
    if (wanted.length > 0 && most > this.#budgetLeft()) throw new SearchStopped('budget')
    const waiting = wanted.filter((one) => this.#waitsForControl(one, wanted))
    for (const some of [wanted.filter((one) => !waiting.includes(one)), waiting]) {
      if (some.length > 0) await this.#launch(some, purpose)
    }
    const outcomes = tries.map(outcomeOf)
    if (outcomes.includes(null) && this.#budgetLeft() <= 0) throw new SearchStopped('budget')
    // A case that now skips itself is no outage, if other tries have been answered.
    if (outcomes.every((one) => one === null) && (tries.length > 3 || this.stored.spend.calls === 0))
      throw new SearchStopped('no_answers')
    return outcomes
  }

  #budgetLeft(): number {
    return (this.#setup.budgetUsd ?? Number.POSITIVE_INFINITY) - this.stored.spend.usd
  }

  #find(caseId: string, one: Omit<Try, 'caseId'>): StoredTry | undefined {
    return this.stored.of(caseId).get(nameOf(one))
  }

  /** A try waits for a second start of Vitest only if its control has steps that it can share. */
  #waitsForControl({ caseId, undo, start }: Try, batch: readonly Try[]): boolean {
    const isInBatch = batch.some((one) => one.caseId === caseId && one.undo.length === 0 && one.nth === start)
    return isInBatch && !this.#setup.differences.touchesFirstRequest(caseId, undo)
  }

  #planOf(one: Try): TrialPlan {
    const { baseline, cases, differences } = this.#setup
    const { caseId, undo, start } = one
    const edits = differences.editsFor(caseId, undo)
    // A try that was interrupted goes on from the answers that it has paid for.
    const begun = this.#find(caseId, one)
    if (begun?.isAnswered) return { edits, start: begun.folder }
    if (start === 'baseline')
      return { edits, start: join(baseline.dir, attemptFolder((cases.get(caseId) as ComparedCase).old)) }
    return {
      edits,
      start: (start !== null && this.#find(caseId, { undo: [], nth: start, start: null })?.folder) || null,
    }
  }

  async #launch(tries: readonly Try[], purpose: string): Promise<void> {
    const { baseline, run, cases, folder, budgetUsd, onBatch } = this.#setup
    onBatch(purpose, tries.length, this.stored.spend)
    const ids = [...new Set(tries.map(({ caseId }) => caseId))]
    const byCase = ids.map((id) => [id, tries.filter(({ caseId }) => caseId === id)] as const)
    const experiment = Object.fromEntries(byCase.map(([id, some]) => [id, some.map((one) => this.#planOf(one))]))
    const batch = addBatch(
      folder,
      byCase.map(([id, some]) => [id, some.map(nameOf)]),
    )
    const files = new Set(ids.flatMap((id) => cases.get(id)?.current.file ?? []))
    const { result, dir } = await launchVitest({
      order: {
        into: batch.folder,
        bare: true,
        // With a difference undone the agent calls its tools as it did then, which only the baseline may have recorded.
        recordedIn: [run, baseline].map(({ dir, config }) => ({ dir, started_at: config.started_at })),
        config: { kind: 'candidate', parents: [run.id] },
        options: { mode: 'live', runId: null, budgetUsd: budgetUsd === undefined ? null : this.#budgetLeft() },
        plan: { onlyCases: ids, experiment },
      },
      args: [
        ...run.config.vitest_args,
        '--bail=0',
        ...[...files].map((file) => (file.startsWith('-') ? `./${file}` : file)),
      ],
      output: 'none',
    })
    this.stored.add(batch)
    if (!result)
      throw new UserError(`Vitest was stopped before it finished ${dir}. Run the same command again to go on.`)
    if (tries.every((one) => !this.#find(one.caseId, one))) {
      const problems = result.problems.map((problem) => `\n${oneLine(problem, 600)}`).join('')
      throw new UserError(`Vitest ran none of the regressed cases, such as ${oneLine(ids[0] ?? '')}.${problems}`)
    }
  }
}
