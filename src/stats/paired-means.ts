import { mean } from './describe.js'
import { betaCdf, t95 } from './distributions.js'
import type { Interval } from './wilson.js'

/** Differences are counted in this fraction of the largest. 1 to 22 divide it, so equal sums of pass rates stay equal. */
const GRAIN = 232_792_560
/** Sums to visit before the exact test gives way. Covers 17 changed cases always, and hundreds with few trials. */
const MAX_STEPS = 200_000

/** The share of all ways to sign `sizes` whose sum is at least `observed` from zero; null if there are too many. */
function exactSignFlip(sizes: readonly number[], observed: number): number | null {
  let chances = new Map([[0, 1]])
  let steps = 0
  for (const size of sizes) {
    steps += chances.size
    if (steps > MAX_STEPS) return null
    // The distribution is symmetric, so only distances from zero are kept.
    const next = new Map<number, number>()
    for (const [sum, chance] of chances) {
      for (const to of [sum + size, Math.abs(sum - size)]) next.set(to, (next.get(to) ?? 0) + chance / 2)
    }
    chances = next
  }
  // Rounding to the grain moves each of the two sums by up to half a unit a term.
  const least = observed - sizes.length
  let p = 0
  for (const [sum, chance] of chances) if (sum >= least) p += chance
  return Math.min(1, p)
}

/** The beta distribution with the sign-flip test's moments, corrected for continuity. */
function approximateSignFlip(sizes: readonly number[], observed: number): number {
  const count = sizes.length
  const corrected = Math.max(0, observed - sizes.reduce((a, b) => Math.min(a, b)))
  const share = corrected ** 2 / (count * sizes.reduce((sum, size) => sum + size ** 2, 0))
  return Math.max(2 ** (1 - count), betaCdf(1 - share, (count - 1) / 2, 0.5))
}

function signFlip(differences: readonly number[], largest: number): number {
  const changes = differences.map((value) => Math.round((value / largest) * GRAIN)).filter(Boolean)
  const observed = Math.abs(changes.reduce((sum, value) => sum + value, 0))
  const sizes = changes.map(Math.abs)
  return exactSignFlip(sizes, observed) ?? approximateSignFlip(sizes, observed)
}

function interval(differences: readonly number[], largest: number): Interval {
  const padded = [...differences, largest, -largest]
  const centre = mean(padded) ?? 0
  const variance = padded.reduce((sum, value) => sum + (value - centre) ** 2, 0) / (padded.length - 1)
  const margin = t95(Math.max(1, differences.length - 1)) * Math.sqrt(variance / padded.length)
  const bound = largest <= 1 ? 1 : Number.POSITIVE_INFINITY
  return { low: Math.max(-bound, centre - margin), high: Math.min(bound, centre + margin) }
}

/**
 * The mean of each case's change in pass rate or score, with a 95% interval and a two-sided p-value.
 *
 * `p` is from the sign-flip permutation test, which assumes no distribution and equals exact McNemar
 * when every case has one trial. The interval is Student's, after adding the largest change seen once in
 * each direction (a whole flip, if nothing changed), so that a few equal differences never look certain.
 */
export function pairedMeans(differences: readonly number[]): Interval & { mean: number; p: number } {
  const seen = differences.reduce((most, value) => Math.max(most, Math.abs(value)), 0)
  // Two means of the same scores can differ in the last bit, which is no change.
  const largest = seen < 1e-12 ? 1 : seen
  return { mean: mean(differences) ?? 0, ...interval(differences, largest), p: signFlip(differences, largest) }
}
