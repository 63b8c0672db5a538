import { betaCdf } from './distributions.js'

/** Up to here 2^-n is a normal double, so the tail can be summed term by term. */
const MAX_SUMMED = 1000

/** The two-sided exact McNemar p-value, for `b` flips one way and `c` the other. */
export function mcnemarExact(b: number, c: number): number {
  if (Math.abs(b - c) <= 1) return 1
  const [n, fewer] = [b + c, Math.min(b, c)]
  if (n > MAX_SUMMED) return Math.min(1, 2 * betaCdf(0.5, n - fewer, fewer + 1))
  let tail = 0
  for (let k = 0, term = 2 ** -n; k <= fewer; k++) {
    tail += term
    term = (term * (n - k)) / (k + 1)
  }
  return Math.min(1, 2 * tail)
}

/** The two-sided exact sign test's p-value. Leave ties out. */
export function signTest(wins: number, losses: number): number {
  return mcnemarExact(wins, losses)
}
