/** A seeded source of numbers in [0, 1), with helpers for property tests. */
export function seeded(seed) {
  let state = seed >>> 0
  const next = () => {
    state = (state + 0x6d2b79f5) >>> 0
    let mixed = Math.imul(state ^ (state >>> 15), state | 1)
    mixed ^= mixed + Math.imul(mixed ^ (mixed >>> 7), mixed | 61)
    return ((mixed ^ (mixed >>> 14)) >>> 0) / 2 ** 32
  }
  const int = (below) => Math.floor(next() * below)
  const pick = (choices) => choices[int(choices.length)]
  const text = () =>
    Array.from({ length: int(6) }, () =>
      pick(['a', '"', '\\', '{', ']', ',', ' ', '\n', 'é', '😀', '__proto__', '$type']),
    ).join('')
  const json = (depth = 3) => {
    const kind = int(depth > 0 ? 7 : 5)
    if (kind < 5) return [null, next() < 0.5, int(5000) - 100, next() * 100, text()][kind]
    const values = Array.from({ length: int(4) }, () => json(depth - 1))
    return kind === 5 ? values : Object.fromEntries(values.map((value) => [text(), value]))
  }
  return { next, int, pick, text, json }
}
