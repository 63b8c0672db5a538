import { betaCdf } from './distributions.js'

/** Up to here every ordering is tried: 40,320 of them. */
const MAX_EXACT = 8

/** Twice each rank's distance from the middle, which is a whole number. Ties share their mean rank. */
function centredRanks(values: readonly number[]): number[] {
  const sorted = Float64Array.from(values).sort()
  const ranks = new Map<number, number>()
  let first = 0
  for (const [at, value] of sorted.entries()) {
    if (sorted[at + 1] === value) continue
    ranks.set(value, first + at - (values.length - 1))
    first = at + 1
  }
  return values.map((value) => ranks.get(value) ?? 0)
}

const dot = (xs: readonly number[], ys: readonly number[]) => xs.reduce((sum, x, at) => sum + x * (ys[at] ?? 0), 0)

/** The share of the orderings of `ys` whose product with `xs`, added to `sum`, is at least `observed` from zero. */
function exactP([x, ...xs]: readonly number[], ys: readonly number[], observed: number, sum = 0): number {
  if (x === undefined) return Math.abs(sum) >= observed ? 1 : 0
  return ys.reduce((total, y, at) => total + exactP(xs, ys.toSpliced(at, 1), observed, sum + x * y), 0) / ys.length
}

/**
 * Spearman's rank correlation with a two-sided p-value: exact up to eight pairs, from Student's t beyond.
 * Null with fewer than three pairs, lists of unequal length, or a side that never varies.
 */
export function spearman(xs: readonly number[], ys: readonly number[]): { rho: number; p: number } | null {
  const n = xs.length
  if (n < 3 || ys.length !== n || xs.some(Number.isNaN) || ys.some(Number.isNaN)) return null
  const [a, b] = [centredRanks(xs), centredRanks(ys)]
  const spread = Math.sqrt(dot(a, a) * dot(b, b))
  if (spread === 0) return null
  const product = dot(a, b)
  const rho = Math.max(-1, Math.min(1, product / spread))
  return { rho, p: n <= MAX_EXACT ? exactP(a, b, Math.abs(product)) : betaCdf(1 - rho ** 2, (n - 2) / 2, 0.5) }
}
