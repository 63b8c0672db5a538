/** pass^k: the chance that `k` of `n` trials, `c` of which passed, all pass. Null with fewer than `k` trials. */
export function passHatK(n: number, c: number, k: number): number | null {
  if (!(Number.isInteger(k) && k >= 1 && k <= n && c >= 0 && c <= n)) return null
  if (c < k) return 0
  let chance = 1
  for (let drawn = 0; drawn < k; drawn++) {
    chance *= (c - drawn) / (n - drawn)
    // Below this a product stops shrinking, and each step is many times slower.
    if (chance < 1e-307) return 0
  }
  return chance
}

/** pass@k: the chance that any of `k` of `n` trials, `c` of which passed, passes. Null with fewer than `k` trials. */
export function passAtK(n: number, c: number, k: number): number | null {
  const allFail = passHatK(n, n - c, k)
  if (allFail === null) return null
  // One draw is the pass rate itself, which a gate may compare with a threshold exactly.
  return k === 1 ? c / n : 1 - allFail
}
