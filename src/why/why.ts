// `runrecord why`: from two stored runs to a stored result.
import { UserError } from '../errors/user-error.js'
import { hashValue } from '../json/hash.js'
import { pick } from '../json/raw.js'
import { changedSources } from '../launch/changed-sources.js'
import { FORMAT_VERSION } from '../record/blank.js'
import type { RunRecord } from '../record/schema.js'
import type { RunReader } from '../store/open-run.js'
import { readRecord } from '../store/record-file.js'
import { experimentFolders, type WhyResult } from '../store/why.js'
import { oneLine, plural } from '../text/format.js'
import { RunDifferences } from './differences/differences.js'
import { type ExperimentSetup, TryRunner } from './runner.js'
import { type ChosenCases, type ComparedCase, changedFiles, chooseCases, textsOf } from './runs.js'
import { expectedTries, findCauses, type Proof, type Question, type SearchResult } from './search/search.js'
import { priceOfTry, type Spend, totalSpend } from './spend.js'
import { firstWrongStep } from './wrong-step.js'

/** What `runrecord why` can be told. */
export interface WhyOptions extends Pick<ExperimentSetup, 'budgetUsd' | 'onBatch'> {
  /** The most regressed cases to examine. */
  cases: number
  /** Whether to set aside the tries of an earlier experiment. */
  fresh: boolean
  /** Whether to go on although the working tree is not as the newer run had it. */
  force: boolean
}

/** One experiment on the regressions between two runs. Making it spends nothing. */
export class Experiment {
  readonly #baseline: RunReader
  readonly #run: RunReader
  readonly #options: WhyOptions
  readonly #chosen: ChosenCases
  readonly #cases: Map<string, ComparedCase>
  readonly #differences: RunDifferences
  readonly #changedFiles: string[]
  readonly #question: Question
  readonly #runner: TryRunner
  /** Counted as a try's are: with those of judges and simulated users. */
  readonly #rerunCalls: number

  constructor(baseline: RunReader, run: RunReader, options: WhyOptions) {
    if (baseline.dir === run.dir) throw new UserError('Both sides are the same run. Name a baseline and a later run.')
    if (run.config.kind === 'import' || run.config.kind === 'candidate')
      throw new UserError(`Run ${run.id} is of kind "${run.config.kind}", whose cases cannot be run again.`)
    this.#baseline = baseline
    this.#run = run
    this.#options = options
    this.#rerunCalls = totalSpend(Array.from(run.cases(), (attempts) => totalSpend(attempts.map(priceOfTry)))).calls
    this.#chosen = chooseCases(baseline, run, options.cases)
    const { regressed, fixed, unchanged } = this.#chosen
    const cases = new Map([...regressed, ...fixed].map((one) => [one.caseId, one]))
    const files = changedFiles(
      baseline,
      run,
      new Set(regressed.flatMap(({ old, current }) => [old.file, current.file])),
    )
    const differences = new RunDifferences(regressed, textsOf(run, files), [...fixed, ...unchanged])
    this.#cases = cases
    this.#differences = differences
    const isCovered = (path: string): boolean =>
      differences.list.some(({ location }) => location?.startsWith(`${path}:`))
    this.#changedFiles = files.flatMap(({ path, as }) =>
      (as === 'prompt' || as === 'read') && isCovered(path) ? [] : path,
    )
    this.#question = {
      regressed: regressed.map(({ caseId }) => caseId),
      fixed: fixed.map(({ caseId }) => caseId),
      moreFixed: this.#chosen.all.fixed.length - fixed.length,
      differences: differences.list.length,
      coupled: differences.list.flatMap(({ coupled }, at) => (coupled ? at : [])),
      codeChanged: this.#changedFiles.length > 0,
    }
    // A try is named by the numbers of the differences that it undoes, so another list is another experiment.
    const key = hashValue([baseline.id, differences.list.map(({ title, removed, added }) => [title, removed, added])])
    const { earlier, next } = experimentFolders(run.dir, key.slice(0, 12))
    const folder = options.fresh ? next : (earlier.at(-1) ?? next)
    this.#runner = new TryRunner({ ...options, baseline, run, cases, differences, folder })
  }

  /** What is known before any try: the result's frame, with every examined case still open. */
  get outset(): WhyResult {
    return this.#resultOf({ proofs: [], noise: [], not_restored: null, not_settled: null })
  }

  /** What finding one cause is expected to take. */
  get expected(): Spend {
    const prices = this.#chosen.regressed.flatMap(({ old, current }) => [old, current].map(priceOfTry))
    const { calls, unpriced, usd } = totalSpend(prices)
    const times = prices.length === 0 ? 0 : expectedTries(this.#question) / prices.length
    return { calls: Math.round(calls * times), replayed: 0, unpriced, usd: usd * times }
  }

  /** Runs the experiment, or what is left of it. */
  async run(): Promise<WhyResult> {
    if (this.#question.regressed.length === 0) return this.outset
    if (this.#options.budgetUsd !== undefined && this.expected.unpriced > 0) {
      throw new UserError(
        'A model in these runs has no known price, so --budget-usd could not be kept. ' +
          'Give its price in evals({ prices }) and run the suite again, or leave the budget out.',
      )
    }
    this.#checkWorkingTree()
    return this.#resultOf(await findCauses(this.#question, (tries, purpose) => this.#runner.run(tries, purpose)))
  }

  /** The control is today's code, so it must be the code that regressed. A file that is only read may be live data. */
  #checkWorkingTree(): void {
    const changed = this.#options.force ? [] : changedSources(this.#run).filter(({ as }) => as !== 'read')
    if (changed.length === 0) return
    const lines = changed.slice(0, 20).map(({ path, as }) => `\n  ${oneLine(path, 200)} (${as})`)
    throw new UserError(
      `These have changed since run ${this.#run.id}, so an experiment would not be about that run:${lines.join('')}\n` +
        'Run the suite again, or put them back, in the folder where Vitest ran. --force goes on with them as they are.',
    )
  }

  /** The records of a case's tries with exactly these differences undone, that came out in one way. */
  #recordsOf(caseId: string, undo: readonly number[], passed: boolean): RunRecord[] {
    return this.#runner.stored
      .with(caseId, undo)
      .flatMap((one) => (one.passed === passed && readRecord(one.folder)) || [])
  }

  #wrongStepOf({ cases, differences }: Proof): string | null {
    const tries = cases.slice(0, 12).map((id) => {
      const { old, current } = this.#cases.get(id) as ComparedCase
      const [failing = current] = this.#recordsOf(id, [], false)
      const [passing = old, ...more] = this.#recordsOf(id, differences, true)
      return { failing, passing: [passing, ...more] as [RunRecord, ...RunRecord[]] }
    })
    return firstWrongStep(tries)
  }

  /** "Everything is undone" is checked against what was really sent. */
  #notUndone(caseIds: readonly string[]): string[] {
    const all = this.#differences.list.map((_, at) => at)
    const pairs = caseIds.slice(0, 5).flatMap((caseId) => {
      const [current] = this.#recordsOf(caseId, all, false)
      return current ? { caseId, old: (this.#cases.get(caseId) as ComparedCase).old, current } : []
    })
    const refusal = pairs.map(({ current }) => current.llm_calls.at(-1)?.error).find(Boolean)
    if (refusal) return [`With everything undone, a model call failed: ${oneLine(refusal, 300)}`]
    // A tool's missing recording, say, fails a case whatever its requests are.
    const error = pairs.find(({ current }) => current.status === 'errored')?.current.error
    if (error) return [`With everything undone, a try errored: ${oneLine(error.message, 300)}`]
    return new RunDifferences(pairs, []).list.slice(0, 3).map(({ title, removed, added }) => {
      const [was, is] = [removed, added].map((text) => (text === null ? 'nothing' : `"${oneLine(text, 80)}"`))
      return `With everything undone, ${title} still had ${is} where the baseline had ${was}.`
    })
  }

  #warningsOf({ not_restored, not_settled }: SearchResult): string[] {
    const { lastProblem } = this.#runner.stored
    const unseen = this.#chosen.regressed.filter(
      ({ current }) => current.llm_calls.length === 0 || current.gaps.length > 0,
    )
    const changed = this.#options.force ? changedSources(this.#run).map(({ path }) => path) : []
    return [
      ...this.#differences.notes,
      ...(changed.length > 0
        ? [`The tries ran with files that have changed since the run: ${changed.slice(0, 5).join(', ')}.`]
        : []),
      ...(not_restored ? this.#notUndone(not_restored.cases) : []),
      ...(unseen.length > 0 && (not_restored || not_settled)
        ? [
            `The records of ${plural(unseen.length, 'case')} may not show every model call. What was not recorded was not undone.`,
          ]
        : []),
      ...(lastProblem === undefined
        ? []
        : [`Some tries gave no evidence, and do not count. The last: ${oneLine(lastProblem, 300)}`]),
    ]
  }

  #resultOf(found: SearchResult): WhyResult {
    const { all, fixed } = this.#chosen
    const { calls, replayed, unpriced, usd } = this.#runner.stored.spend
    const idsOf = (places: readonly number[]): number[] => places.map((at) => at + 1)
    const differences = this.#differences.list.map((difference, at) => ({
      id: at + 1,
      ...pick(difference, ['factor', 'title', 'location', 'removed', 'added']),
    }))
    const causes = differences.flatMap((difference, at) => {
      const cases = found.proofs.flatMap((proof) => (proof.differences.includes(at) ? proof.cases : []))
      // Where the text differs from case to case, it is shown as one of these cases had it.
      const shown = cases.map((id) => this.#differences.list[at]?.textsByCase.get(id)).find(Boolean)
      return cases.length > 0 ? { ...difference, ...shown, cases } : []
    })
    return {
      format_version: FORMAT_VERSION,
      baseline_id: this.#baseline.id,
      run_id: this.#run.id,
      finished_at: new Date().toISOString(),
      regressed: all.regressed,
      differences,
      causes,
      proofs: found.proofs.map((proof) => ({
        ...proof,
        differences: idsOf(proof.differences),
        first_wrong_step: this.#wrongStepOf(proof),
      })),
      noise: found.noise,
      not_restored: found.not_restored,
      not_settled: found.not_settled && { ...found.not_settled, ruled_out: idsOf(found.not_settled.ruled_out) },
      not_examined: all.regressed.filter((id) => !this.#cases.has(id)),
      fixed: { cases: all.fixed.length, checked: fixed.length },
      changed_files: this.#changedFiles,
      warnings: this.#warningsOf(found),
      model_calls: calls,
      cost_usd: unpriced > 0 ? null : usd,
      replayed_calls: replayed,
      rerun_model_calls: this.#rerunCalls,
    }
  }
}
