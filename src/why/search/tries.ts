// What the search asks for, and what it has seen. Differences are known to it only by their numbers.
import { entryOf } from '../../json/maps.js'

/** One execution of one case, with some differences undone. With none undone it is a control. */
export interface Try {
  caseId: string
  /** In rising order. */
  undo: readonly number[]
  /** Tells apart the tries of one case with the same `undo`. */
  nth: number
  /** Whose model answers stand in until a request differs: a control try's, by its `nth`, or the baseline's. */
  start: number | 'baseline' | null
}

/** Runs tries, and says of each whether it passed; null if it gave no evidence, as in an outage. */
export type RunTries = (tries: readonly Try[], purpose: string) => Promise<(boolean | null)[]>

/** Thrown by `RunTries` to end the search with what is known so far. */
export class SearchStopped extends Error {
  readonly reason: 'budget' | 'no_answers'

  constructor(reason: SearchStopped['reason']) {
    super(`The search stopped: ${reason}`)
    this.reason = reason
  }
}

/** How some tries came out. */
export interface PassCount {
  passes: number
  tries: number
}

/** A try with its outcome. */
export interface FinishedTry extends Try {
  passed: boolean | null
}

/** Counts the tries that gave evidence. */
export function passCount(tries: readonly FinishedTry[]): PassCount {
  return {
    passes: tries.filter(({ passed }) => passed === true).length,
    tries: tries.filter(({ passed }) => passed !== null).length,
  }
}

/** Every try of one search. */
export class TryLog {
  readonly #run: RunTries
  readonly #tries = new Map<string, FinishedTry[]>()

  constructor(run: RunTries) {
    this.#run = run
  }

  /** A case's tries with exactly these differences undone. */
  of(caseId: string, undo: readonly number[]): FinishedTry[] {
    const key = JSON.stringify([caseId, undo.toSorted((a, b) => a - b)])
    return entryOf(this.#tries, key, () => [])
  }

  /**
   * Adds a try, for `run`. By default it starts from a control that failed, and from each at most once: steps that no
   * edit touches then cost nothing, and no single sample decides a comparison.
   */
  add(caseId: string, undo: readonly number[], start?: Try['start']): FinishedTry {
    const earlier = this.of(caseId, undo)
    const failed = undo.length === 0 ? [] : this.of(caseId, []).filter(({ passed }) => passed === false)
    const unused = failed.find(({ nth }) => !earlier.some((one) => one.start === nth))
    const added = {
      caseId,
      undo: undo.toSorted((a, b) => a - b),
      nth: earlier.length,
      start: start === undefined ? (unused?.nth ?? null) : start,
      passed: null,
    }
    // The baseline's answers are no sample of today's model.
    if (start !== 'baseline') earlier.push(added)
    return added
  }

  /** Runs tries together, and fills in their outcomes. */
  async run(tries: readonly FinishedTry[], purpose: string): Promise<void> {
    const outcomes = await this.#run(tries, purpose)
    for (const [at, one] of tries.entries()) one.passed = outcomes[at] ?? null
  }
}

/** `count` items, going round the list as often as it takes. */
export function inTurn<Item>(items: readonly Item[], count: number, from = 0): Item[] {
  return Array.from({ length: count }, (_, at) => items[(from + at) % items.length] as Item)
}
