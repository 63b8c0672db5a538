// How alike two texts are. Prompts are often templates, so "the same prompt" rarely means the same bytes.

/** From this likeness on, two texts are taken for versions of one. */
export const ALIKE = 0.5

/** Scripts that are written without spaces count by the character. */
const TOKEN = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}]|[\p{L}\p{M}\p{N}]+|\s+|./gsu

/** A text cut into words, spaces and signs, which join to the text again. */
export function tokensOf(text: string): string[] {
  return text.match(TOKEN) ?? []
}

/** A text's words, without spaces and signs. */
export function wordsOf(text: string): string[] {
  return tokensOf(text).filter((token) => /[\p{L}\p{N}]/u.test(token))
}

/** From 0 to 1: the share of words that two texts have in common. A common heading, start or end makes them alike. */
export function likeness(a: string, b: string): number {
  if (a === b) return 1
  const [first, second] = [wordsOf(a), wordsOf(b)]
  if (first.length === 0 || second.length === 0) return 0
  const left = new Map<string, number>()
  for (const word of first) left.set(word, (left.get(word) ?? 0) + 1)
  const shared = second.filter((word) => (left.set(word, (left.get(word) ?? 0) - 1).get(word) ?? 0) >= 0).length
  const share = (1.99 * shared) / (first.length + second.length)
  const agree = (places: number[]): boolean => places.every((at) => first.at(at) && first.at(at) === second.at(at))
  const heading = /^.{8,}?[:\n]/.exec(a)?.[0]
  return (heading && b.startsWith(heading)) || agree([0, 1, 2, 3]) || agree([-1, -2, -3, -4])
    ? Math.max(share, ALIKE + share / 10)
    : share
}

/** The item whose text is most like `text`; undefined if none is alike. */
export function mostAlike<Item>(
  text: string,
  items: readonly Item[],
  textOf: (item: Item) => string,
): Item | undefined {
  let best = { item: items.find((item) => textOf(item) === text), score: ALIKE - 1e-9 }
  if (best.item !== undefined) return best.item
  for (const item of items) {
    const score = likeness(text, textOf(item))
    if (score > best.score) best = { item, score }
  }
  return best.item
}
