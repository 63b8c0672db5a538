// What the search box looks through. Records are read only once someone searches, so the index stays small.

import { failuresOf } from '../../src/record/failures.js'
import type { RunRecord } from '../../src/record/schema.js'
import { readMessages } from '../../src/wire/messages.js'

/** Text as it is compared: without case, and with one form for each character. */
export const folded = (text: string): string => text.normalize('NFKC').toLowerCase()

/** A value's keys and leaves, as people read them and not as JSON escapes them. */
function addWords(value: unknown, words: Set<string>): void {
  if (value === null || value === undefined) return
  if (typeof value !== 'object') words.add(String(value))
  else for (const inner of Array.isArray(value) ? value : Object.entries(value).flat()) addWords(inner, words)
}

/** The inputs, tool arguments, answers, errors and judges' evidence of a case's attempts. */
export function searchTextOf(attempts: readonly RunRecord[]): string {
  const words = new Set<string>()
  for (const record of attempts) {
    const { input, turns, llm_calls, tool_calls, final_message, gradings } = record
    // A case that never named its input still sent it to the model.
    const sent = [llm_calls[0], llm_calls.at(-1)].flatMap((call) => readMessages(call?.request_messages ?? []))
    const parts = [
      input,
      turns.map((turn) => [turn.input, typeof turn.output === 'string' ? turn.output : null]),
      sent.map(({ role, text }) => (role === 'user' ? text : null)),
      tool_calls.map((call) => [call.arguments_raw, call.arguments_parsed, call.arguments_received, call.error]),
      final_message,
      failuresOf(record).map((one) => [one.message.replace(/\n\nRecord: .*$/, ''), one.diff]),
      gradings.map((grading) => grading.evidence),
    ]
    addWords(parts, words)
  }
  return folded([...words].join('\n'))
}
