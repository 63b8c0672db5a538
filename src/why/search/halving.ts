// Delta debugging: finds a smallest set of differences that makes cases fail while all others are undone.
import type { SequentialTest } from './evidence.js'

/** The items of `all` that are not in `some`. */
export const without = <Item>(all: readonly Item[], some: readonly Item[]): Item[] =>
  all.filter((one) => !some.includes(one))

/** One descent, on a few cases that fail as they are and pass with all of `differences` undone. */
export class Halving {
  /** The differences that are still in question. */
  suspects: number[] = []
  /** Cases that stop failing on the way down have another cause, and drop out. */
  cases: readonly string[]
  readonly #evidence: SequentialTest
  readonly #differences: readonly number[]

  constructor(evidence: SequentialTest, differences: readonly number[], cases: readonly string[]) {
    this.#evidence = evidence
    this.#differences = differences
    this.cases = cases
  }

  /** The fewest of `candidates` that fail the cases. Several hurt only together. */
  async smallestFailing(candidates: readonly number[]): Promise<number[]> {
    let found = await this.#descend(candidates, [])
    // Two halves can both pass by chance, which brings in a bystander.
    while (found.length > 1) {
      const smaller = found.map((one) => without(found, [one]))
      const failing = await this.#firstFailing(smaller, 'Checking that they hurt only together')
      if (!failing) break
      found = failing
    }
    this.suspects = found
    return found
  }

  async #descend(candidates: readonly number[], kept: readonly number[]): Promise<number[]> {
    this.suspects = [...kept, ...candidates]
    if (candidates.length <= 1) return [...candidates]
    const left = candidates.slice(0, candidates.length >> 1)
    const right = without(candidates, left)
    const halves = [left, right].map((half) => [...kept, ...half])
    const failing = await this.#firstFailing(halves, `Halving ${candidates.length} suspects`)
    if (failing) return this.#descend(without(failing, kept), kept)
    // Neither half hurts without the other, so each holds a part.
    const first = await this.#descend(left, [...kept, ...right])
    return [...first, ...(await this.#descend(right, [...kept, ...first]))]
  }

  /** Of several sets to leave in place, one that fails. */
  async #firstFailing(sets: number[][], purpose: string): Promise<number[] | undefined> {
    const arms = sets.map((kept) => without(this.#differences, kept))
    const failing = await this.#evidence.firstFailing(this.cases, arms, purpose)
    if (!failing) return undefined
    this.cases = failing.cases
    return sets[failing.arm]
  }
}
