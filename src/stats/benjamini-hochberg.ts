/** P-values adjusted for the false discovery rate, in the order given. */
export function benjaminiHochberg(ps: readonly number[]): number[] {
  const descending = ps.map((p, at) => ({ p, at })).sort((a, b) => b.p - a.p)
  const adjusted = [...ps]
  let least = 1
  for (const [larger, { p, at }] of descending.entries()) {
    least = Math.min(least, p * (ps.length / (ps.length - larger)))
    adjusted[at] = least
  }
  return adjusted
}
