/** The standard normal quantile that leaves 2.5% in each tail. */
export const Z_95 = 1.959963984540054

/** Stirling's series, after stepping `x` up to where five terms reach double precision. */
function logGamma(x: number): number {
  if (x < 16) return logGamma(x + 1) - Math.log(x)
  const s = 1 / (x * x)
  const series = (1 / 12 - s * (1 / 360 - s * (1 / 1260 - s * (1 / 1680 - s / 1188)))) / x
  return (x - 0.5) * Math.log(x) - x + Math.log(2 * Math.PI) / 2 + series
}

/** The regularised incomplete beta function, as a continued fraction evaluated by Lentz's method. */
export function betaCdf(x: number, a: number, b: number): number {
  if (x <= 0) return 0
  if (x >= 1) return 1
  // The fraction converges quickly only below this point.
  return x > (a + 1) / (a + b + 2) ? 1 - betaLowerTail(1 - x, b, a) : betaLowerTail(x, a, b)
}

function betaLowerTail(x: number, a: number, b: number): number {
  let [fraction, c, d] = [1, 1, 0]
  for (let step = 1; step < 100_000; step++) {
    const m = step >> 1
    const term = (x * (step % 2 ? -(a + m) * (a + b + m) : m * (b - m))) / ((a + step - 1) * (a + step))
    d = 1 / (1 + term * d || 1e-300)
    c = 1 + term / c || 1e-300
    fraction *= c * d
    if (!(Math.abs(c * d - 1) > 1e-15)) break
  }
  const logFront = logGamma(a + b) - logGamma(a) - logGamma(b) + a * Math.log(x) + b * Math.log1p(-x)
  return Math.exp(logFront) / (a * fraction)
}

/** Where `isPast` turns from false to true between `low` and `high`. */
export function bisect(low: number, high: number, isPast: (x: number) => boolean): number {
  for (let step = 0; step < 64; step++) {
    const middle = (low + high) / 2
    if (isPast(middle)) high = middle
    else low = middle
  }
  return (low + high) / 2
}

/** The quantile of Student's t that leaves 2.5% in each tail, for `df` of 1 or more. */
export function t95(df: number): number {
  return bisect(Z_95, 13, (t) => betaCdf(df / (df + t * t), df / 2, 0.5) < 0.05)
}
