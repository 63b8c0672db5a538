import type { Status, Verdict } from '../../../src/record/schema.js'
import { asText } from '../../../src/text/format.js'

/** `1,204`; a dash for null. */
export const count = (value: number | null): string => (value === null ? '–' : value.toLocaleString('en-US'))

/** What `show` makes of a known value; a dash for null. */
export const known = (value: number | null, show: (value: number) => string): string =>
  value === null ? '–' : show(value)

/** A time in the reader's zone, such as `1 Mar 2026, 14:25`. */
export const when = (iso: string): string =>
  new Date(iso).toLocaleString('en-GB', { dateStyle: 'medium', timeStyle: 'short' })

/** The first characters of a hash; other text as it is. */
export const shortHash = (text: string): string => (/^[0-9a-f]{40,}$/.test(text) ? text.slice(0, 10) : text)

/** A stored value for reading: text as it is, anything else as indented JSON. */
export const pretty = (value: unknown): string =>
  typeof value === 'string' ? value : (JSON.stringify(value, null, 2) ?? '')

/** A tool's result: on one line if that is short. */
export function resultText(value: unknown): string {
  const line = asText(value)
  return line.length <= 160 ? line : pretty(value)
}

/** The verdict that an attempt's status amounts to. */
export function verdictOf(status: Status): Verdict {
  return status === 'passed' ? 'PASS' : status === 'failed' ? 'FAIL' : status === 'skipped' ? 'SKIP' : 'ERROR'
}

/** `Timed out` for `timed_out`. */
export const sentence = (word: string): string => word.charAt(0).toUpperCase() + word.slice(1).replaceAll('_', ' ')

/** The parts that have something in them, with dots between. */
export const dotted = (...parts: (string | false | null | undefined)[]): string => parts.filter(Boolean).join(' · ')

/** A value as JSON, so that `"1"` is not `1`: on one line if that is short. */
export function jsonText(value: unknown): string {
  const line = JSON.stringify(value) ?? ''
  return line.length <= 80 ? line : JSON.stringify(value, null, 2)
}
