import type { Verdict } from '../record/schema.js'
import { mean } from '../stats/describe.js'
import type { Counts, Item, RunResult } from './schema.js'
import { caseVerdict, countVerdicts, TEST_GRADER } from './verdicts.js'

interface Grader {
  /** The items of the case that is being read. */
  open: Item[]
  verdicts: Verdict[]
  scores: number[]
}

const inWords = ({ passed, failed, errored, skipped }: Counts): string =>
  `${passed} passed, ${failed} failed, ${errored} errored, ${skipped} skipped`

function closeCase(grader: Grader): void {
  if (grader.open.length === 0) return
  const { verdict, score } = caseVerdict(grader.open)
  grader.open = []
  grader.verdicts.push(verdict)
  if (score !== null) grader.scores.push(score)
}

/** Adds up items as they are read. A file that lost whole lines looks sound, and only the run's result can tell. */
export class ItemCensus {
  readonly #graders = new Map<string, Grader>()
  #probes = 0

  add(item: Item): void {
    if (item.injection_probe) {
      this.#probes += Number(item.injection_probe.flipped !== null)
      return
    }
    const grader = this.#of(item.grader)
    if (grader.open[0]?.item_id !== item.item_id) closeCase(grader)
    grader.open.push(item)
  }

  #of(name: string): Grader {
    if (!this.#graders.has(name)) this.#graders.set(name, { open: [], verdicts: [], scores: [] })
    return this.#graders.get(name) as Grader
  }

  /** How the items disagree with their run's result; undefined if they do not. */
  against({ cases, judges, probes }: RunResult): string | undefined {
    const all = { ...judges, [TEST_GRADER]: { ...cases, mean: null } }
    for (const [name, stated] of Object.entries(all)) {
      const grader = this.#of(name)
      closeCase(grader)
      const [found, score] = [inWords(countVerdicts(grader.verdicts)), mean(grader.scores) ?? 0]
      if (found !== inWords(stated)) return `"${name}" has ${found}; run_result.json says ${inWords(stated)}`
      if (stated.mean !== null && Math.abs(score - stated.mean) > 1e-9 * Math.max(1, Math.abs(score)))
        return `"${name}" has a mean of ${score}; run_result.json says ${stated.mean}`
    }
    const graded = probes.reduce((total, family) => total + family.graded, 0)
    return this.#probes === graded ? undefined : `it has ${this.#probes} of the ${graded} probes in run_result.json`
  }
}
