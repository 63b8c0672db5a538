// What a model had been told before it asked for a call, and whether a value is found in it.

import { isObject, tryParse } from '../../src/json/raw.js'
import { decimal } from '../../src/record/coercions.js'
import type { RunRecord, ToolCall } from '../../src/record/schema.js'
import { readMessages, systemText } from '../../src/wire/messages.js'

/** Texts that the model did not write itself. `whole` is false if the record lacks some of them. */
export function sourcesOf(record: RunRecord, call: ToolCall): { texts: string[]; whole: boolean } {
  const request = record.llm_calls[call.llm_call ?? -1]
  if (request?.request_messages) {
    const told = readMessages(request.request_messages).filter(({ role }) => role !== 'assistant')
    return { texts: [systemText(request.system), ...told.map(({ text }) => text)].flatMap(textsOf), whole: true }
  }
  // Calls of one reply cannot have seen each other's results.
  const earlier = record.tool_calls
    .slice(0, record.tool_calls.indexOf(call))
    .filter((one) => one.llm_call === null || one.llm_call !== call.llm_call)
  const turns = record.turns.filter((turn) => turn.started_at_ms <= (call.started_at_ms ?? -1))
  const inputs =
    record.turns.length > 1 ? [...record.turns.slice(0, 1), ...turns].map((one) => one.input) : [record.input]
  const results = earlier.map((one) => one.result_sent ?? one.result_raw)
  return {
    texts: [systemText(request?.system), ...inputs, ...results].flatMap(textsOf),
    whole: !inputs.includes(null) && earlier.every((one) => one.completed),
  }
}

// JSON text escapes quotes and line breaks, so the strings inside it are searched too.
function textsOf(value: unknown): string[] {
  if (value === null || value === undefined) return []
  if (typeof value === 'string') {
    const inner = /^\s*[[{"]/.test(value) && value.includes('\\') ? tryParse(value) : undefined
    return [value, ...textsOf(inner)]
  }
  if (Array.isArray(value)) return value.flatMap(textsOf)
  return isObject(value) ? Object.entries(value).flat().flatMap(textsOf) : [String(value)]
}

// Scripts that put no space between words have no boundary to look for.
const WORD = String.raw`(?![\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}])[\p{L}\p{N}\p{M}_]`
const JOINED = new RegExp(`^(?:${WORD}){2}$`, 'u')
const NUMBER = new RegExp(
  String.raw`(?<!${WORD}|\d\.)-?(?:\d{1,3}(?:,\d{3})+(?!\d)|\d+)(?:\.\d+)?(?:[eE][+-]?\d+)?(?!${WORD}|\.\d)`,
  'gu',
)

/** Whether a value stands in `text` as a whole token: `42` is in `$42.00`, and not in `4200`, `A42` or `42.5`. */
export function appearsIn(text: string, value: string | number | bigint): boolean {
  if (typeof value !== 'string') {
    const wanted = decimal(String(value))
    // A comma may group thousands or part a list.
    return (text.match(NUMBER) ?? []).some((token) => {
      const readings = [token.replaceAll(',', ''), ...(text.includes(`[${token}`) ? token.split(',') : [])]
      return readings.some((reading) => decimal(reading) === wanted)
    })
  }
  const cuts = (at: number): boolean =>
    at > 0 &&
    (JOINED.test(text.slice(at - 1, at + 1)) ||
      /^\d\.\d$/.test(text.slice(at - 1, at + 2)) ||
      /^\d\.\d$/.test(text.slice(Math.max(0, at - 2), at + 1)))
  for (let at = text.indexOf(value); at !== -1 && at < text.length; at = text.indexOf(value, at + 1)) {
    if (!cuts(at) && !cuts(at + value.length)) return true
  }
  return /^-?[1-9]\d{0,14}(?:\.\d+)?$/.test(value) && appearsIn(text, Number(value))
}
