// An agent's answer stands in five places of its record. A long one is stored once, as `final_message`.
import type { RunRecord } from './schema.js'

/** Shorter answers stay in every place, where people and `jq` can read them. */
const LONG = 16_384
const MARKER = { $type: 'final_message' }

const isMarker = (value: unknown): boolean => (value as typeof MARKER | null)?.$type === MARKER.$type

/** A copy of the record in which `swap` has seen each place that may repeat the final message. */
function swapped(record: RunRecord, swap: <Value>(value: Value) => Value): RunRecord {
  return {
    ...record,
    output: swap(record.output),
    turns: record.turns.map((turn) => ({ ...turn, output: swap(turn.output) })),
    llm_calls: record.llm_calls.map((call) => ({
      ...call,
      text: swap(call.text),
      response_blocks: call.response_blocks.map((block) =>
        block.type === 'text' ? { ...block, text: swap(block.text) } : block,
      ),
    })),
  }
}

/** The record with a marker in place of each repeat of a long final message. */
export function foldAnswer(record: RunRecord): RunRecord {
  const answer = record.final_message
  if (answer === null || answer.length < LONG) return record
  return Object.assign(
    swapped(record, (value) => (value === answer ? (MARKER as never) : value)),
    { answer_folded: true },
  )
}

/** The record that `foldAnswer` was given. */
export function unfoldAnswer(record: RunRecord): RunRecord {
  if (!('answer_folded' in record)) return record
  const { answer_folded, ...folded } = record
  return swapped(folded, (value) => (isMarker(value) ? (record.final_message as never) : value))
}
