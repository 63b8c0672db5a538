// A value can hide behind escapes: `\n` before it in a cut-off line of JSON, `%40` in a URL, a terminal's colours.
// Rules look at the text as it is and with those undone, and what they find is traced back to the text as it is.
import type { MatchRange, ScrubRule } from './rules.js'

// biome-ignore lint/suspicious/noControlCharactersInRegex: a terminal's sequences start with ESC
const ESCAPE = /\\u[0-9a-fA-F]{4}|\\["\\/bfnrt]|%[0-7][0-9a-fA-F]|\x1b\[[0-9;]{0,30}[A-Za-z]/g
const MOST_LAYERS = 4

function meaningOf(sequence: string): string {
  if (sequence[0] === '\\') return JSON.parse(`"${sequence}"`)
  return sequence[0] === '%' ? decodeURIComponent(sequence) : ' '
}

/** The text with one layer of escapes undone, and where each character, and the end, stood before. */
function unescaped(text: string): { text: string; origins: Uint32Array } | undefined {
  if (text.search(ESCAPE) === -1) return undefined
  const origins = new Uint32Array(text.length + 1)
  let [from, to] = [0, 0]
  const plain = text.replace(ESCAPE, (sequence, at: number) => {
    while (from <= at) origins[to++] = from++
    from = at + sequence.length
    return meaningOf(sequence)
  })
  while (from <= text.length) origins[to++] = from++
  return { text: plain, origins }
}

function search(text: string, rules: readonly ScrubRule[], layer: number): MatchRange[] {
  const own = rules.flatMap((rule) => rule(text))
  const inner = layer < MOST_LAYERS ? unescaped(text) : undefined
  if (!inner) return own
  const origin = (at: number): number => inner.origins[at] as number
  const deeper = search(inner.text, rules, layer + 1).map((span) => ({
    ...span,
    start: origin(span.start),
    end: origin(span.end),
  }))
  // In `\nann@example.com` the address does not start with the n, and in `secret=abc\"` the secret has no backslash.
  const starts = new Map(deeper.map((span) => [span.end, span.start]))
  const ends = new Set(deeper.map((span) => span.end))
  const isMisread = ({ start, end }: MatchRange): boolean =>
    (/[\\%[]/.test(text[start - 1] ?? '') && (starts.get(end) ?? Number.POSITIVE_INFINITY) - start <= 32) ||
    (text[end - 1] === '\\' && ends.has(end - 1))
  return [...deeper, ...own.filter((span) => !isMisread(span))]
}

/** What the rules find in a text, in order. Of spans that start together the longest is first. */
export function findSpans(text: string, rules: readonly ScrubRule[]): MatchRange[] {
  return search(text, rules, 0).sort((a, b) => a.start - b.start || b.end - a.end)
}
