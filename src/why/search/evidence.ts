// Sequential tests. Under one set of edits a case is either healthy, and fails rarely, or hurt, and fails often.
// Both rates are learnt from the tries. These tests only steer the search: a claim rests on `confirm` alone.
import { type FinishedTry, inTurn, type PassCount, passCount, type TryLog } from './tries.js'

/** A case is sorted once the chance that it is on the other side is below this. */
const DOUBT = 0.05
const MOST_TRIES_OF_A_CASE = 9
const MOST_TRIES_OF_AN_ARM = 36
/** The log-likelihood ratios at which an arm is taken to fail, and to pass. */
const FAILS_AT = 3.5
const PASSES_AT = -4
/** In an arm that fails, the share of the chosen cases that is expected to: the others may have another cause. */
const SHARE_HURT = 0.75

/** Cases under one set of edits, and the share of them that is hurt. */
interface Group {
  /** Each case's tries, as they grow. */
  outcomes: FinishedTry[][]
  share: number
}

/** Cases sorted by how they do under one set of edits. Those that gave no evidence are in neither list. */
export interface SortedCases {
  healthy: string[]
  hurt: string[]
}

/** An arm of a comparison that fails, and the cases in which it does. */
export interface FailingArm {
  arm: number
  cases: string[]
}

const sum = (values: readonly number[]): number => values.reduce((total, value) => total + value, 0)

/** Asks for tries until a question is settled. */
export class SequentialTest {
  readonly log: TryLog
  /** How often a healthy case fails, and a hurt one. */
  rates = { healthy: 0.05, hurt: 0.75 }
  readonly #groups = new Map<string, Group>()

  constructor(log: TryLog) {
    this.log = log
  }

  /** Sorts cases into healthy and hurt, with `undo` undone. Earlier tries count, and each case gets at least `least`. */
  async sort(cases: readonly string[], undo: readonly number[], purpose: string, least = 1): Promise<SortedCases> {
    const group = { outcomes: cases.map((id) => this.log.of(id, undo)), share: 0.5 }
    this.#groups.set(JSON.stringify([undo, cases]), group)
    // A few cases cannot vouch for each other.
    const fewest = Math.max(least, Math.ceil(4 / cases.length))
    const chanceHurt = (id: string): number => this.#chanceHurt(passCount(this.log.of(id, undo)), group.share)
    for (;;) {
      this.#learn()
      const tries = cases.flatMap((id) => {
        const had = this.log.of(id, undo).length
        const chance = chanceHurt(id)
        const inDoubt = Math.min(chance, 1 - chance) > DOUBT && had < MOST_TRIES_OF_A_CASE
        // Starting Vitest takes longer than a spare try.
        const wanted = had < fewest ? fewest - had : inDoubt ? 2 : 0
        return Array.from({ length: wanted }, () => this.log.add(id, undo))
      })
      if (tries.length === 0) break
      await this.log.run(tries, purpose)
    }
    const seen = cases.filter((id) => passCount(this.log.of(id, undo)).tries > 0)
    const hurt = seen.filter((id) => chanceHurt(id) >= 0.5)
    return { hurt, healthy: seen.filter((id) => !hurt.includes(id)) }
  }

  /** Tries each arm on fresh samples of the cases, until one is known to fail or all are known to pass. */
  async firstFailing(
    cases: readonly string[],
    arms: readonly (readonly number[])[],
    purpose: string,
  ): Promise<FailingArm | undefined> {
    const states = arms.map((undo, arm) => ({ arm, undo, tries: [] as FinishedTry[], weight: 0 }))
    const ratioIn = (tries: FinishedTry[], id: string) =>
      this.#ratio(passCount(tries.filter(({ caseId }) => caseId === id)))
    for (;;) {
      const open = states.filter(({ weight, tries }) => weight > PASSES_AT && tries.length < MOST_TRIES_OF_AN_ARM)
      const [worst] = states.toSorted((a, b) => b.weight - a.weight)
      if (!worst) return undefined
      if (worst.weight >= FAILS_AT || (open.length === 0 && worst.weight > 0)) {
        const suspect = cases.filter((id) => ratioIn(worst.tries, id) > 1)
        return { arm: worst.arm, cases: suspect.length > 0 ? suspect : [...cases] }
      }
      if (open.length === 0) return undefined
      const batch = open.flatMap(({ undo, tries }) => {
        const added = inTurn(cases, Math.max(3, tries.length >> 1), tries.length).map((id) => this.log.add(id, undo))
        tries.push(...added)
        return added
      })
      await this.log.run(batch, purpose)
      for (const state of open) {
        // At least one case is hurt in an arm that fails.
        const mixed = sum(cases.map((id) => Math.log(1 - SHARE_HURT + SHARE_HURT * ratioIn(state.tries, id))))
        const none = (1 - SHARE_HURT) ** cases.length
        state.weight = Math.log(Math.max(Math.exp(mixed) - none, 1e-12) / (1 - none))
      }
    }
  }

  /** How much likelier these outcomes are in a hurt case than in a healthy one. */
  #ratio({ passes, tries }: PassCount): number {
    const { healthy, hurt } = this.rates
    return (hurt / healthy) ** (tries - passes) * ((1 - hurt) / (1 - healthy)) ** passes
  }

  #chanceHurt(count: PassCount, share: number): number {
    return 1 / (1 + (1 - share) / (share * this.#ratio(count)))
  }

  /** Fits the two rates and each group's share by expectation-maximisation, from mild priors. */
  #learn(): void {
    const groups = [...this.#groups.values()]
    // Tries that are in several groups count once, with the newest.
    const newest = new Map(groups.flatMap((group) => group.outcomes.map((tries) => [tries, group] as const)))
    const counts = new Map([...newest.keys()].map((tries) => [tries, passCount(tries)]))
    for (let round = 0; round < 4; round++) {
      const healthy = { fails: 0.5, tries: 10 }
      const hurt = { fails: 4.5, tries: 6 }
      for (const group of groups) {
        const cases = { hurt: 0.5, seen: 1 }
        for (const outcomes of group.outcomes) {
          const count = counts.get(outcomes)
          if (!count?.tries) continue
          const chance = this.#chanceHurt(count, group.share)
          cases.hurt += chance
          cases.seen++
          if (newest.get(outcomes) !== group) continue
          hurt.fails += chance * (count.tries - count.passes)
          hurt.tries += chance * count.tries
          healthy.fails += (1 - chance) * (count.tries - count.passes)
          healthy.tries += (1 - chance) * count.tries
        }
        group.share = cases.hurt / cases.seen
      }
      const rare = Math.min(0.25, Math.max(0.03, healthy.fails / healthy.tries))
      this.rates = { healthy: rare, hurt: Math.min(0.9, Math.max(rare + 0.3, hurt.fails / hurt.tries)) }
    }
  }
}
