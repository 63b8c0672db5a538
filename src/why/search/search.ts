// The experiment, as a pure algorithm. Given the same outcomes it asks for the same tries, which is how it resumes.
import { mcnemarExact } from '../../stats/mcnemar.js'
import type { WhyResult } from '../../store/why.js'
import { type Confirmation, confirm } from './confirm.js'
import { SequentialTest } from './evidence.js'
import { Halving, without } from './halving.js'
import { inTurn, type PassCount, passCount, type RunTries, SearchStopped, TryLog } from './tries.js'

/** The level that a confirmation must reach. */
const ALPHA = 0.05
/** How many cases the halving runs on. */
const FOCUS = 3
/** The search gives up after this many suspects that did not hold, or after one if it has a proof. */
const MOST_MISSES = 3
/** A case is put down to something that no request shows only if it fails at least this often. */
const STEADY_FAILURE = 0.62

/** What there is to explain. */
export interface Question {
  regressed: readonly string[]
  fixed: readonly string[]
  /** How many more cases the change fixed, which are not to be tried. */
  moreFixed?: number
  /** How many differences there are. Neighbours should be related, since halves are cut in this order. */
  differences: number
  /** Differences that today's code may depend on, such as a tool's schema. Undoing one can break a case by itself. */
  coupled: readonly number[]
  /** Whether a source file changed in a way that the differences may not cover. */
  codeChanged: boolean
}

/** Differences whose undoing was confirmed to restore some cases. */
export type Proof = Omit<WhyResult['proofs'][number], 'first_wrong_step'>

/** What the search found. Each regressed case is in exactly one place. */
export type SearchResult = Pick<WhyResult, 'noise' | 'not_restored' | 'not_settled'> & { proofs: Proof[] }

class CauseSearch {
  readonly #question: Question
  readonly #evidence: SequentialTest
  readonly #all: number[]
  readonly #result: SearchResult = { proofs: [], noise: [], not_restored: null, not_settled: null }
  #halving: Halving | undefined
  #confirmations = 0
  #misses = 0

  constructor(question: Question, run: RunTries) {
    this.#question = question
    this.#evidence = new SequentialTest(new TryLog(run))
    this.#all = Array.from({ length: question.differences }, (_, at) => at)
  }

  async run(): Promise<SearchResult> {
    let reason: SearchStopped['reason'] | 'weak_evidence' = 'weak_evidence'
    try {
      await this.#explain()
      for (const proof of this.#result.proofs) proof.breaks = await this.#brokenBy(proof.differences)
    } catch (error) {
      if (!(error instanceof SearchStopped)) throw error
      reason = error.reason
    }
    const cases = this.#open()
    const ruled_out = this.#halving ? without(this.#all, this.#halving.suspects) : []
    return { ...this.#result, not_settled: cases.length > 0 ? { reason, cases, ruled_out } : null }
  }

  #open(): string[] {
    const { proofs, noise, not_restored } = this.#result
    const placed = [...proofs.flatMap(({ cases }) => cases), ...noise, ...(not_restored?.cases ?? [])]
    return without(this.#question.regressed, placed)
  }

  async #explain(): Promise<void> {
    for (let round = 0; this.#misses < (this.#result.proofs.length > 0 ? 1 : MOST_MISSES); round++) {
      this.#halving = undefined
      const open = this.#open()
      // A few cases that a first cause leaves over have often failed their control by chance.
      const failing = await this.#dropNoise(open, round > 0 && open.length <= 5 ? 4 : 1)
      if (failing.length === 0) return
      const start = await this.#restorable(failing)
      if (!start) return this.#placeUnrestored(failing)
      this.#misses = (await this.#findCause(failing, start.differences, start.cases)) ? 0 : this.#misses + 1
    }
    // Flaky cases can use up the misses, and must not hide cases that nothing restores.
    const { hurt } = await this.#evidence.sort(this.#open(), this.#all, 'Undoing everything')
    if (hurt.length > 0) await this.#placeUnrestored(hurt)
  }

  /** Runs controls, and gives the cases that fail there. */
  async #dropNoise(cases: readonly string[], least: number): Promise<string[]> {
    const { healthy, hurt } = await this.#evidence.sort(cases, [], 'Control, with nothing undone', least)
    this.#result.noise.push(...healthy)
    return hurt
  }

  /** A few cases that pass with all differences undone, or else with all but the coupled ones. */
  async #restorable(failing: string[]): Promise<{ differences: number[]; cases: string[] } | undefined> {
    const free = without(this.#all, this.#question.coupled)
    for (const differences of free.length < this.#all.length ? [this.#all, free] : [this.#all]) {
      if (differences.length === 0) continue
      // After a miss, other cases come first.
      const ordered = inTurn(failing, failing.length, this.#misses * FOCUS)
      for (const some of [ordered.slice(0, FOCUS + 2), ordered]) {
        const { healthy } = await this.#evidence.sort(some, differences, 'Undoing everything', 1 + 3 * this.#misses)
        if (healthy.length > 0) return { differences, cases: healthy.slice(0, FOCUS) }
      }
    }
    return undefined
  }

  /** Narrows the differences down, and says whether that ended in a proof. */
  async #findCause(failing: string[], differences: number[], focus: string[]): Promise<boolean> {
    const halving = new Halving(this.#evidence, differences, focus)
    this.#halving = halving
    let sets: number[][] = []
    let restored: string[] = []
    // If undoing what was found restores nothing, something else hurts the same cases too.
    while (restored.length === 0) {
      const rest = without(differences, sets.flat())
      if (rest.length === 0 || sets.length === 4) return false
      sets.push(await halving.smallestFailing(rest))
      restored = await this.#restoredBy(sets.flat(), failing)
    }
    for (const set of sets.length > 1 ? sets : []) {
      const others = without(sets, [set])
      const purpose = 'Checking that each must be undone'
      if (others.length > 0 && !(await this.#evidence.firstFailing(restored, [others.flat()], purpose))) sets = others
    }
    const found = sets.flat().sort((a, b) => a - b)
    halving.suspects = found
    const confirmation = await this.#confirm(restored, found)
    if (!confirmation) return false
    const relation = sets.length > 1 ? 'each' : found.length > 1 ? 'together' : 'alone'
    // The same differences can come up again, for cases that were unlucky the first time.
    const known = this.#result.proofs.find((proof) => String(proof.differences) === String(found))
    const proof: Proof = known ?? { differences: found, relation, cases: [], ...confirmation, breaks: null }
    if (!known) this.#result.proofs.push(proof)
    proof.cases.push(...restored)
    this.#halving = undefined
    // The confirmation's controls can show that one of its cases had failed by chance.
    const { healthy } = await this.#evidence.sort(restored, [], 'Control, with nothing undone')
    if (healthy.length < restored.length) {
      proof.cases = without(proof.cases, healthy)
      this.#result.noise.push(...healthy)
    }
    return true
  }

  async #restoredBy(undo: number[], failing: string[]): Promise<string[]> {
    return (await this.#evidence.sort(failing, undo, 'Finding the cases that it explains')).healthy
  }

  /** A near miss gets one more confirmation, twice as large. */
  async #confirm(cases: string[], undo: number[]): Promise<Confirmation | undefined> {
    for (const effort of [1, 2]) {
      const outcome = await confirm(this.#evidence, cases, undo, { nth: ++this.#confirmations, effort })
      if (outcome.p < ALPHA) return outcome
      if (outcome.undone.passes - outcome.as_is.passes < outcome.undone.tries / 5) break
    }
    return undefined
  }

  /** Tells cases that nothing restores from those that pass and fail by turns, and looks for what changed under them. */
  async #placeUnrestored(failing: string[]): Promise<void> {
    const { log } = this.#evidence
    // The tries so far chose these cases, so they overstate how often the cases fail.
    const fresh = inTurn(failing, Math.max(16, 2 * failing.length)).map((id) => log.add(id, this.#all, null))
    await log.run(fresh, 'Undoing everything')
    const countOf = (id: string): PassCount => passCount([...new Set([...log.of(id, []), ...log.of(id, this.#all)])])
    const { passes, tries } = passCount(fresh)
    if (tries < fresh.length / 2) return
    const steady = tries - passes >= STEADY_FAILURE * tries || (await this.#areTooManyForFlaky(failing))
    const cases = failing.filter((id) => steady || countOf(id).passes === 0)
    this.#result.noise.push(...without(failing, cases).filter((id) => 2 * countOf(id).passes >= countOf(id).tries))
    if (cases.length === 0) return
    const answersChanged = await this.#passOnBaselineAnswers(cases)
    const cause = answersChanged ? 'provider' : this.#question.codeChanged ? 'elsewhere' : 'world'
    this.#result.not_restored = { cause, cases, ...passCount(fresh.filter(({ caseId }) => cases.includes(caseId))) }
  }

  /** Flaky cases flip both ways alike, so the change would seem to have fixed as many. */
  async #areTooManyForFlaky(failing: string[]): Promise<boolean> {
    const { fixed, moreFixed = 0 } = this.#question
    const outnumber = (others: number): boolean =>
      failing.length > others + moreFixed && mcnemarExact(others + moreFixed, failing.length) < ALPHA
    if (outnumber(fixed.length)) return true
    if (!outnumber(0) || (await this.#passOnBaselineAnswers(failing))) return false
    // The model is not why they fail. Most cases that seem fixed had one unlucky try, and are not flaky.
    return outnumber((await this.#evidence.sort(fixed, [], 'Checking how many cases are flaky', 4)).hurt.length)
  }

  async #passOnBaselineAnswers(cases: string[]): Promise<boolean> {
    const { log } = this.#evidence
    const replays = cases.slice(0, 10).map((id) => log.add(id, this.#all, 'baseline'))
    await log.run(replays, "Replaying the baseline's answers")
    return passCount(replays).passes >= 0.9 * replays.length
  }

  async #brokenBy(undo: number[]): Promise<string[]> {
    const purpose = 'Checking the cases that the change fixed'
    const { hurt } = await this.#evidence.sort(this.#question.fixed, undo, purpose)
    if (hurt.length === 0) return []
    const again = await this.#evidence.sort(hurt, undo, purpose, 3)
    return (await this.#evidence.sort(again.hurt, [], purpose, 3)).healthy
  }
}

/** Finds the causes of regressed cases by experiment. */
export function findCauses(question: Question, run: RunTries): Promise<SearchResult> {
  return new CauseSearch(question, run).run()
}

/** About how many tries it takes to find one cause. */
export function expectedTries({ regressed, fixed, differences }: Question): number {
  const halvings = Math.ceil(Math.log2(Math.max(1, differences)))
  return (
    Math.round(3 * regressed.length + 2 * Math.max(13, Math.min(24, 0.8 * regressed.length))) +
    9 * halvings +
    5 +
    fixed.length
  )
}
