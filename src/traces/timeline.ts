import type { LlmCall, RunRecord, ToolCall } from '../record/schema.js'

/** A reply arriving, or a tool starting or ending. `at` is in milliseconds after the record began. */
export type Moment = { at: number | null; index: number } & (
  | { kind: 'llm'; call: LlmCall }
  | { kind: 'tool_start' | 'tool_end'; call: ToolCall }
)

const endOf = ({ started_at_ms, duration_ms }: LlmCall | ToolCall): number | null =>
  started_at_ms === null || duration_ms === null ? null : started_at_ms + duration_ms

/** What happened in a record, in order: by the clock if everything is timed, otherwise by what led to what. */
export function timelineOf({ llm_calls, tool_calls }: RunRecord): Moment[] {
  const replies = llm_calls.map((call, index): Moment => {
    const end = endOf(call)
    return { kind: 'llm', call, index, at: end === null ? null : end + call.retry_sleep_ms }
  })
  const nextOnThread: (number | undefined)[] = []
  const following = new Map<string | null, number>()
  for (const [index, { thread_id }] of [...llm_calls.entries()].reverse()) {
    nextOnThread.push(following.get(thread_id))
    following.set(thread_id, index)
  }
  nextOnThread.reverse()

  // A reply's place is its index. Tools start just after one reply and end just before another.
  const placed = replies.map((moment): [number, Moment] => [moment.index, moment])
  const ends = new Map<string | null, number>()
  let asked = -1
  for (const [index, call] of tool_calls.entries()) {
    asked = call.llm_call ?? asked
    const reply = replies[call.llm_call ?? -1]
    // A streamed reply can still be arriving while the tools that it asked for run.
    if (reply?.at && call.started_at_ms !== null) reply.at = Math.min(reply.at, call.started_at_ms)
    placed.push([asked + 0.25, { kind: 'tool_start', call, index, at: call.started_at_ms }])
    if (!call.completed) continue
    // A result that no reply followed came before its sub-agent returned, or else last of all.
    const seen = call.result_seen_by ?? (call.llm_call === null ? asked : nextOnThread[call.llm_call])
    const limit = ends.get(call.thread_id) ?? llm_calls.length
    const end = Math.max(asked + 0.25, seen === undefined ? limit - 0.001 : seen - 0.25)
    if (call.call_id !== null) ends.set(call.call_id, end)
    placed.push([end, { kind: 'tool_end', call, index, at: endOf(call) }])
  }
  const moments = placed.sort(([a], [b]) => a - b).map(([, moment]) => moment)
  if (moments.some(({ at }) => at === null)) return moments
  // Traces stamp whole milliseconds, so within one the causes decide.
  return moments.sort((a, b) => Math.floor(a.at ?? 0) - Math.floor(b.at ?? 0))
}
