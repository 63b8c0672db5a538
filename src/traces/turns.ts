// A trace names no turns. Each begins at a user message, and holds the calls up to the next one.
import type { LlmCall, RunRecord, ToolCall } from '../record/schema.js'
import { readMessages } from '../wire/messages.js'
import { between } from './fields.js'

/** A user message. `llmCall` is how many model calls came before it. */
export interface TurnStart {
  input: unknown
  at: number | null
  llmCall: number
}

const endOf = ({ started_at_ms, duration_ms }: LlmCall | ToolCall): number | null =>
  started_at_ms === null ? null : started_at_ms + (duration_ms ?? 0)

/** The turns that begin at `starts`. A sub-agent's calls belong to the turn that started it. */
export function turnsOf(
  starts: readonly TurnStart[],
  { llm_calls, tool_calls }: Pick<RunRecord, 'llm_calls' | 'tool_calls'>,
): RunRecord['turns'] {
  const turns = starts.map((start) => ({ start, llm: [] as number[], tools: [] as number[] }))
  const spawnedBy = new Map(tool_calls.map((call) => [call.call_id, call.llm_call]))
  const ofCall: number[] = []
  let current = 0
  for (const [index, { thread_id }] of llm_calls.entries()) {
    while ((starts[current + 1]?.llmCall ?? Number.POSITIVE_INFINITY) <= index) current++
    const spawned = thread_id === null ? undefined : ofCall[spawnedBy.get(thread_id) ?? -1]
    ofCall.push(spawned ?? current)
    turns[spawned ?? current]?.llm.push(index)
  }
  let before = 0
  for (const [index, { llm_call, started_at_ms }] of tool_calls.entries()) {
    const byTime = (): number => starts.findLastIndex(({ at }) => at !== null && at <= (started_at_ms ?? -1))
    before = ofCall[llm_call ?? -1] ?? Math.max(before, byTime())
    turns[before]?.tools.push(index)
  }
  return turns.map(({ start, llm, tools }) => {
    const calls = llm.flatMap((index) => llm_calls[index] ?? [])
    // After a handoff, an instrumentation may show every agent as a sub-agent.
    const last = calls.findLast((call) => call.thread_id === null) ?? calls.at(-1)
    const said = calls.findLast((call) => call.thread_id === last?.thread_id && call.text && !call.error)
    const ends = [...calls, ...tools.flatMap((index) => tool_calls[index] ?? [])].flatMap((call) => endOf(call) ?? [])
    return {
      input: start.input,
      output: said?.text ?? null,
      restorable: true,
      error: last?.error ? { name: 'Error', message: last.error } : null,
      started_at_ms: start.at ?? 0,
      duration_ms:
        ends.length > 0
          ? between(
              start.at,
              ends.reduce((a, b) => Math.max(a, b)),
            )
          : null,
      llm_calls: llm,
      tool_calls: tools,
    }
  })
}

/**
 * The user messages that a trace shows only inside its requests. A request begins a turn if it goes on from the
 * last turn's history with a new user message. Any other is a side call, such as a router's or a guardrail's.
 */
export function startsInRequests(calls: readonly LlmCall[]): TurnStart[] {
  const starts: TurnStart[] = []
  const hasMain = calls.some((call) => call.thread_id === null)
  let known: string[] = []
  for (const [llmCall, call] of calls.entries()) {
    if (hasMain && call.thread_id !== null) continue
    const asked = readMessages(call.request_messages ?? []).flatMap(({ role, text }) => (role === 'user' ? text : []))
    if (asked.length <= known.length || known.some((text, at) => text !== asked[at])) continue
    // Before its last user message, the first request holds examples or the turns of earlier traces.
    for (const input of asked.slice(starts.length === 0 ? -1 : known.length))
      starts.push({ input, at: call.started_at_ms, llmCall })
    known = asked
  }
  return starts
}
