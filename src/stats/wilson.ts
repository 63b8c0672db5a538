import { Z_95 } from './distributions.js'

/** The ends of a 95% interval. */
export interface Interval {
  low: number
  high: number
}

/** The Wilson 95% interval for `k` successes in `n`, without continuity correction. Null when `n` is 0. */
export function wilson(k: number, n: number): Interval | null {
  if (!(n > 0 && k >= 0 && k <= n)) return null
  const z2 = Z_95 ** 2
  const centre = (k + z2 / 2) / (n + z2)
  const margin = (Z_95 * Math.sqrt((k * (n - k)) / n + z2 / 4)) / (n + z2)
  return { low: k === 0 ? 0 : centre - margin, high: k === n ? 1 : centre + margin }
}
