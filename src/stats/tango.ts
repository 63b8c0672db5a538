import { bisect, Z_95 } from './distributions.js'
import type { Interval } from './wilson.js'

/** The greatest difference that Tango's score test does not reject. */
function upperEnd(b: number, c: number, n: number): number {
  if (b === n) return 1
  return bisect((b - c) / n, 1, (delta) => {
    // The likeliest chance of a `c` flip, given `delta`, is the larger root of a quadratic.
    const linear = (2 * n - b + c) * delta - b - c
    const discriminant = linear ** 2 + 8 * n * c * delta * (1 - delta)
    const chance = (Math.sqrt(Math.max(0, discriminant)) - linear) / (4 * n)
    return n * delta - (b - c) > Z_95 * Math.sqrt(Math.max(0, n * (2 * chance + delta * (1 - delta))))
  })
}

/** Tango's 95% interval for (b - c) / n, where `b` of `n` pairs flip one way and `c` the other. Null when `n` is 0. */
export function tango(b: number, c: number, n: number): Interval | null {
  if (!(n > 0 && b >= 0 && c >= 0 && b + c <= n)) return null
  return { low: -upperEnd(c, b, n), high: upperEnd(b, c, n) }
}
