/** Fisher's exact p-value for `[[a, b], [c, d]]`, one-sided: that a/(a+b) is greater than c/(c+d). */
export function fisherGreater(table: readonly (readonly number[])[]): number {
  const [[a = 0, b = 0] = [], [c = 0, d = 0] = []] = table
  const [row, column, n] = [a + b, a + c, a + b + c + d]
  const nextOverThis = (x: number) => ((row - x) * (column - x)) / ((x + 1) * (d - a + x + 1))
  // Weights are relative to the likeliest table, so nothing overflows and each walk ends when they vanish.
  const mode = Math.floor(((row + 1) * (column + 1)) / (n + 2))
  let [tail, rest] = [0, 0]
  const add = (x: number, weight: number) => {
    if (x >= a) tail += weight
    else rest += weight
  }
  for (let x = mode, weight = 1; weight > 1e-307; weight *= nextOverThis(x++)) add(x, weight)
  for (let x = mode - 1, weight = 1; x >= Math.max(0, a - d) && weight > 1e-307; x--) {
    weight /= nextOverThis(x)
    add(x, weight)
  }
  return tail / (tail + rest)
}
