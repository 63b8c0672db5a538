// Parent selection as in GEPA (Agrawal et al., arXiv:2507.19457).

/** Means of the same scores can differ in the last bit. */
export const EPSILON = 1e-9

/**
 * For each candidate, how many cases it is best on; 0 if another is at least as good on every case. Of equals, the
 * first stays. `scores` has a row for each candidate, with the cases in one order.
 */
export function frontWeights(scores: readonly (readonly number[])[]): number[] {
  const covers = (a: readonly number[], b: readonly number[]): boolean =>
    b.every((score, at) => (a[at] ?? 0) >= score - EPSILON)
  const best = (scores[0] ?? []).map((_, at) => Math.max(...scores.map((row) => row[at] ?? 0)))
  return scores.map((row, own) => {
    const dominated = scores.some((other, at) => at !== own && covers(other, row) && (at < own || !covers(row, other)))
    return dominated ? 0 : row.filter((score, at) => score >= (best[at] ?? 0) - EPSILON).length
  })
}

/** An index, with a chance in proportion to its weight. */
export function pickWeighted(weights: readonly number[], random: () => number): number {
  let left = random() * weights.reduce((sum, weight) => sum + weight, 0)
  for (const [at, weight] of weights.entries()) {
    left -= weight
    if (left < 0) return at
  }
  return 0
}
