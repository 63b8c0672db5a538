// What went wrong in an attempt, in words that leave out whatever varies from case to case. Failures are grouped by it.

import { oneLine } from '../text/format.js'
import { isErrorOf, isJudged } from './failures.js'
import type { RunRecord, StoredFailure } from './schema.js'

const LONGEST = 100
const ANY = '…'
const QUOTED = /(?<!\w)(["'`])((?:\\.|(?!\1).)*)(?:\1|$)/g
const BRACKETED = /\{[^{}]*\}|\[[^[\]]*\]/g
// A URL, a path or a mail address; a word with a digit, such as a number or an id; a literal.
const VALUE = /\S*\w[/@]\w\S*|[-+$]?[\w.-]*\d(?:[\w.,:-]*\w)?|\b(?:undefined|null|true|false|NaN)\b/g

/** The first line of a message without its values. A quoted text stays if it is one of `names`. */
export function withoutValues(message: string, names: ReadonlySet<string> = new Set()): string {
  const [line = ''] = message.trim().slice(0, 1000).split('\n', 1)
  const kept: string[] = []
  let text = line.replace(QUOTED, (whole, _, inner) => (names.has(inner) && kept.push(whole) ? '\ue000' : ANY))
  for (let before = ''; before !== text; text = text.replace(BRACKETED, ANY)) before = text
  const bare = text.replace(/ \/\/ .*/, '').replace(VALUE, ANY)
  return oneLine(
    bare.replace(/…(?:[\s,+]*…)+/g, ANY).replaceAll('\ue000', () => kept.shift() ?? ANY),
    LONGEST,
  )
}

function textsIn(value: unknown, depth = 4): string[] {
  if (typeof value === 'string') return value.length > 2 ? [value] : []
  if (typeof value !== 'object' || value === null || depth === 0) return []
  return Object.values(value).flatMap((inner) => textsIn(inner, depth - 1))
}

/** An error's message can also quote the case's own data with no quotation marks, as in `No customer Alice`. */
function reasonInError({ name, message, diff, subject }: StoredFailure, record: RunRecord): string {
  const tools = new Set(record.tool_calls.map((call) => call.name))
  const own = textsIn([record.input, ...record.tool_calls.map((call) => call.arguments_parsed)])
  const [line = ''] = message.trim().slice(0, 1000).split('\n', 1)
  const bare = own
    .filter((text) => !tools.has(text) && line.includes(text))
    .sort((a, b) => b.length - a.length)
    .reduce((rest, text) => rest.replace(new RegExp(`(?<!\\w)${text.replace(/\W/g, '\\$&')}(?!\\w)`, 'g'), ANY), line)
  const field = /^[-+] +"(\D+?)":/m.exec(diff ?? '')?.[1]
  const kind = name === 'Error' || name === 'AssertionError' ? '' : `${oneLine(name, 40)}: `
  // A field, or a message that the user put before Vitest's own, says better what was checked.
  const about = subject && !field && line.startsWith('expected ') ? `${oneLine(subject, 60)}: ` : ''
  return `${kind}${about}${withoutValues(bare, tools)}${field ? `, in ${oneLine(field, 40)}` : ''}`
}

/** Why an attempt did not pass; undefined if it passed or was skipped. */
export function reasonOf(record: RunRecord): string | undefined {
  const { status, error, failing_judge, assertions, gradings, llm_calls } = record
  if (status === 'passed' || status === 'skipped') return undefined
  if (status === 'timed_out') return 'timed out'
  if (status === 'killed' || status === 'running') return 'was stopped before its end'
  if (!error) return status
  const silent = gradings.findLast(({ verdict, advisory }) => verdict === 'ERROR' && !advisory)
  if (error.name === 'JudgeError' && silent)
    return `judge ${oneLine(failing_judge ?? silent.grader, 60)} gave no verdict`
  if (failing_judge !== null) return `failed judge ${oneLine(failing_judge, 60)}`
  const failed = assertions.find((one) => isErrorOf(one, error))
  const last = llm_calls.at(-1)
  // An agent can swallow a provider's error, and then fail any check at all.
  // A fault of ours, such as a tool with no recording, comes before whatever the provider made of it.
  if (
    status === 'errored' &&
    error.name !== 'RunrecordError' &&
    last?.error &&
    last.error_kind !== 'cancelled' &&
    last.error_kind !== 'refusal'
  ) {
    const isHttp = last.http_status !== null && last.http_status >= 400
    return `a model call failed: ${isHttp ? `HTTP ${last.http_status}` : withoutValues(last.error)}`
  }
  if (!failed) return reasonInError(error, record)
  const { matcher, negated, about } = failed
  if (isJudged(failed) && about) return `failed judge ${about}`
  return `${negated ? 'not.' : ''}${oneLine(matcher, 60)}${about ? `: ${about}` : ''}`
}
