// The words for a comparison's figures, shared by everything that shows one. Users' text in them is not yet escaped.
import { plural } from '../../text/format.js'
import type { RateChange, Suspect } from './types.js'

/** Each suspect, as it reads in a sentence. */
export const SUSPECT_NAMES: Record<Suspect, string> = {
  dataset: 'the dataset',
  prompt: 'the prompt',
  code: 'the code',
  file: 'a file that was read',
  model: 'the served model',
  temperature: 'the temperature',
  sampling: 'the token limit or seed',
  tool_schema: 'the tool schemas',
  tool_result: "a tool's result for the same call",
  judge: 'the judge',
  document: 'a retrieved document',
  padding: 'padded answers',
  errors: 'errors',
}

/** `+9.3` for a change in rate of 0.093; `n/a` for null. */
export function points(change: number | null): string {
  if (change === null) return 'n/a'
  const size = Math.abs(change * 100).toFixed(1)
  return `${size === '0.0' ? '' : change > 0 ? '+' : '-'}${size}`
}

/** `p = 0.031` or `p < 0.001`. */
export function pValue(p: number, letter = 'p'): string {
  return p < 0.001 ? `${letter} < 0.001` : `${letter} = ${p.toFixed(3)}`
}

/** `+9.3 points (95% interval +6.9 to +12.1) over 600 cases, exact McNemar p < 0.001`. */
export function changeLine({ change, interval, paired, test, p, stopped_early }: RateChange): string {
  if (interval === null) return 'no case was scored in both runs'
  const range = `95% interval ${points(interval.low)} to ${points(interval.high)}`
  const name = test === 'mcnemar' ? 'exact McNemar' : 'paired test on case means'
  const why = stopped_early ? ', on verdicts since cases stopped early' : ''
  return `${points(change)} points (${range}) over ${plural(paired, 'case')}, ${name} ${pValue(p)}${why}`
}

/** `a`, `a and b`, `a, b and c`. */
export function listed(parts: readonly string[]): string {
  return parts.length < 2 ? parts.join('') : `${parts.slice(0, -1).join(', ')} and ${parts.at(-1)}`
}
