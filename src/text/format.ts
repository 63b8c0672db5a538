// Shortening and cleaning text for display. Nothing here is applied to what is stored.
import { unicodeEscape } from './escapes.js'

// biome-ignore lint/suspicious/noControlCharactersInRegex: these are the characters to neutralise
const CONTROL = /[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]/g

/** Text that cannot move the cursor, recolour a terminal or reorder a line. Tabs and newlines stay. */
export function printable(text: string): string {
  return text.replaceAll('\r\n', '\n').replace(CONTROL, unicodeEscape)
}

/** At most `max` characters, the last of them `…` if any were cut. */
export function shorten(text: string, max: number): string {
  return text.length <= max ? text : `${text.slice(0, max - 1).replace(/[\ud800-\udbff]$/, '')}…`
}

/** A printable, shortened, single line. */
export function oneLine(text: string, max = 120): string {
  return shorten(printable(text.slice(0, max * 4)).replace(/\s*\n\s*/g, ' '), max)
}

/** A stored value as text: a string as it is, anything else as JSON. */
export function asText(value: unknown): string {
  return typeof value === 'string' ? value : (JSON.stringify(value) ?? '')
}

/** `12,345`. `toLocaleString` would do, but its first call loads the locale data, which takes tens of milliseconds. */
export function grouped(count: number): string {
  return String(count).replace(/^\d+/, (digits) => digits.replace(/\B(?=(?:\d{3})+$)/g, ','))
}

/** `1 case`, `2 cases`. */
export function plural(count: number, noun: string): string {
  return `${grouped(count)} ${noun}${count === 1 ? '' : 's'}`
}

/** The first `most` of some lines, and then one that counts the rest. */
export function firstFew(lines: readonly string[], most: number, more = 'more'): string[] {
  return lines.length > most ? [...lines.slice(0, most), `and ${lines.length - most} ${more}`] : [...lines]
}

/** `a, b, c and 4 more`, with each name shortened to one line. */
export function listOfFew(names: readonly string[], most = 12): string {
  const shown = names.slice(0, most).map((name) => oneLine(name, 80))
  return shown.join(', ') + (names.length > most ? ` and ${names.length - most} more` : '')
}

/** `76.2%` for 0.762, `n/a` for null. */
export function percent(rate: number | null): string {
  return rate === null ? 'n/a' : `${(rate * 100).toFixed(1)}%`
}

/** `$1.25`, or `$0.0042` for small amounts; `unknown` for null. */
export function dollars(amount: number | null): string {
  return amount === null ? 'unknown' : `$${amount.toFixed(amount === 0 || amount >= 1 ? 2 : amount < 0.0001 ? 6 : 4)}`
}

/** `85 ms`, `1.2 s` or `3 min 5 s`; `unknown` for null. */
export function duration(ms: number | null): string {
  if (ms === null) return 'unknown'
  if (ms < 1000) return `${Math.round(ms)} ms`
  return ms < 60_000 ? `${(ms / 1000).toFixed(1)} s` : `${Math.floor(ms / 60_000)} min ${Math.floor(ms / 1000) % 60} s`
}
