import { mcnemarExact } from '../../stats/mcnemar.js'
import { pairedMeans } from '../../stats/paired-means.js'
import { tango } from '../../stats/tango.js'
import type { GradedCase } from './side.js'
import type { Flip, RateChange } from './types.js'

/** The level at which a change is significant. */
export const ALPHA = 0.05
/** The level for evidence that may name a suspect. Many such tests are made, so it is stricter. */
export const STRICT = 0.01

/** One case as one grader saw it in both runs. */
export interface Pair {
  id: string
  before: GradedCase
  after: GradedCase
  /** The change in its share of passing trials, or in its verdict. */
  change: number
  /** Set on all pairs if any case stopped early, since the share of such a case is biased. */
  byVerdict?: true
  flip: Flip['direction'] | null
}

type Cases = ReadonlyMap<string, GradedCase>

/** The cases that both runs have and neither skipped. */
export function pairsOf(old: Cases = new Map(), current: Cases = new Map()): Pair[] {
  const pairs: Pair[] = []
  for (const [id, after] of current) {
    const before = old.get(id)
    if (!before || before.verdict === 'SKIP' || after.verdict === 'SKIP') continue
    const passes = after.verdict === 'PASS'
    const flip = passes === (before.verdict === 'PASS') ? null : passes ? 'improved' : 'regressed'
    pairs.push({ id, before, after, change: after.passes / after.scored - before.passes / before.scored, flip })
  }
  if (!pairs.some(({ before, after }) => before.stopped_early || after.stopped_early)) return pairs
  return pairs.map((pair) => ({
    ...pair,
    change: pair.flip ? (pair.flip === 'improved' ? 1 : -1) : 0,
    byVerdict: true,
  }))
}

/** How many of the pairs flipped each way. */
export function flipCounts(pairs: readonly Pair[]): { improved: number; regressed: number } {
  const counts = { improved: 0, regressed: 0 }
  for (const { flip } of pairs) if (flip) counts[flip]++
  return counts
}

/** The pairs' changes, summed: improvements less regressions where each case has one trial. */
export function netChange(pairs: readonly Pair[]): number {
  return pairs.reduce((sum, pair) => sum + pair.change, 0)
}

/** Exact McNemar with Tango's interval or, if any case has several trials and none stopped early, a paired test on case means. */
export function changeOf(pairs: readonly Pair[]): RateChange {
  const paired = pairs.length
  const { improved, regressed } = flipCounts(pairs)
  const counts = { paired, improved, regressed, churn: paired === 0 ? null : (improved + regressed) / paired }
  const byVerdict = pairs[0]?.byVerdict
  if (!byVerdict && pairs.some(({ before, after }) => before.trials[0].trials > 1 || after.trials[0].trials > 1)) {
    const { mean, low, high, p } = pairedMeans(pairs.map((pair) => pair.change))
    return { ...counts, change: mean, interval: { low, high }, test: 'paired_means', p, significant: p < ALPHA }
  }
  const p = mcnemarExact(improved, regressed)
  const change = paired === 0 ? null : (improved - regressed) / paired
  return {
    ...counts,
    change,
    interval: tango(improved, regressed, paired),
    test: 'mcnemar',
    p,
    significant: p < ALPHA,
    ...(byVerdict && { stopped_early: true }),
  }
}
