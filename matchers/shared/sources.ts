// What a model had been told before it asked for a call.

import { isObject, tryParse } from '../../src/json/raw.js'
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
