/** P-values adjusted so that the chance of any false claim among them is at most their level, in the order given. */
export function holm(ps: readonly number[]): number[] {
  const ascending = ps.map((p, at) => ({ p, at })).sort((a, b) => a.p - b.p)
  const adjusted = [...ps]
  let most = 0
  for (const [smaller, { p, at }] of ascending.entries()) {
    most = Math.max(most, Math.min(1, p * (ps.length - smaller)))
    adjusted[at] = most
  }
  return adjusted
}
