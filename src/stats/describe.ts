const ascending = (values: readonly number[]) => Float64Array.from(values).sort()

/** The mean, or null of nothing. Compensated, so that ten scores of 0.1 meet a threshold of 0.1. */
export function mean(values: readonly number[]): number | null {
  if (values.length === 0) return null
  const rough = values.reduce((sum, value) => sum + value, 0) / values.length
  if (!Number.isFinite(rough)) return rough
  let [residue, lost] = [0, 0]
  const add = (value: number) => {
    const next = residue + value
    lost += Math.abs(residue) >= Math.abs(value) ? residue - next + value : value - next + residue
    residue = next
  }
  for (const value of values) {
    add(value)
    add(-rough)
  }
  return rough + (residue + lost) / values.length
}

/** The quantile at `q`, from 0 to 1, interpolated between neighbours as NumPy and R do by default. Null of nothing. */
export function quantile(values: readonly number[], q: number): number | null {
  const sorted = ascending(values)
  const position = (sorted.length - 1) * q
  const [below, above] = [sorted[Math.floor(position)], sorted[Math.ceil(position)]]
  if (below === undefined || above === undefined) return null
  return below === above ? below : below + (above - below) * (position % 1)
}

/** The middle value, or the lower of the middle two, so always a value that occurred. Null of nothing. */
export function lowerMedian(values: readonly number[]): number | null {
  return ascending(values)[(values.length - 1) >> 1] ?? null
}
