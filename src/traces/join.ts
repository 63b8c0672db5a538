// A service often writes one trace for each request, and marks those of one conversation with its id.
import { isDeepStrictEqual } from 'node:util'
import type { RunRecord } from '../record/schema.js'
import { between, epochMs } from './fields.js'
import { incomplete } from './gaps.js'
import { sumCosts } from './totals.js'

/** A trace's record, and where it came from. */
export interface Trace {
  file: string
  /** Empty if the trace names no id. */
  traceId: string
  conversationId: string | null
  record: RunRecord
}

/** Whether a list of chat messages repeats all of an earlier one, as a log of requests does. */
function repeats(later: RunRecord, earlier: RunRecord): boolean {
  const said = ({ llm_calls }: RunRecord): unknown[] =>
    llm_calls.slice(0, earlier.llm_calls.length).map((call) => call.response_blocks)
  const asked = ({ turns }: RunRecord): unknown[] => turns.slice(0, earlier.turns.length).map((turn) => turn.input)
  return (
    later.source === 'chat-messages' && isDeepStrictEqual([asked(later), said(later)], [asked(earlier), said(earlier)])
  )
}

function joinRecords(records: readonly RunRecord[], case_id: string): RunRecord {
  const isTimed = records.every((record) => record.started_at !== null)
  const inOrder = isTimed
    ? records.toSorted((a, b) => (epochMs(a.started_at) ?? 0) - (epochMs(b.started_at) ?? 0))
    : records
  const parts = inOrder.filter((record, at) => !inOrder[at + 1] || !repeats(inOrder[at + 1] as RunRecord, record))
  const [first, last] = [parts[0], parts.at(-1)] as [RunRecord, RunRecord]
  const joined: RunRecord = {
    ...first,
    case_id,
    status: last.status,
    error: last.error,
    output: last.output,
    final_message: last.final_message,
    evidence: [...new Set(parts.flatMap((part) => part.evidence))],
    tags: [...new Set(parts.flatMap((part) => part.tags))],
    gaps: parts.flatMap((part) => part.gaps),
    warnings: [...new Set(parts.flatMap((part) => part.warnings))],
    permission_denials: parts.flatMap((part) => part.permission_denials),
    gradings: parts.flatMap((part) => part.gradings),
    cost_usd: sumCosts(parts.filter((part) => part.llm_calls.length > 0).map((part) => part.cost_usd)),
    reported: null,
    turns: [],
    llm_calls: [],
    tool_calls: [],
    threads: [],
  }
  for (const part of parts) {
    const late = between(epochMs(first.started_at), epochMs(part.started_at))
    const [calls, tools] = [joined.llm_calls.length, joined.tool_calls.length]
    const plus = (value: number | null, more: number | null): number | null =>
      value === null || more === null ? null : value + more
    const moved = <Entry extends { started_at_ms: number | null }>(entry: Entry): Entry => ({
      ...entry,
      started_at_ms: plus(entry.started_at_ms, late),
    })
    for (const call of part.llm_calls) joined.llm_calls.push(moved(call))
    for (const call of part.tool_calls)
      joined.tool_calls.push({
        ...moved(call),
        llm_call: plus(call.llm_call, calls),
        result_seen_by: plus(call.result_seen_by, calls),
      })
    for (const thread of part.threads) joined.threads.push(moved(thread))
    for (const [at, turn] of part.turns.entries()) {
      joined.turns.push({
        ...turn,
        error: turn.error ?? (at === part.turns.length - 1 ? part.error : null),
        started_at_ms: turn.started_at_ms + (late ?? 0),
        llm_calls: turn.llm_calls?.map((index) => index + calls) ?? null,
        tool_calls: turn.tool_calls?.map((index) => index + tools) ?? null,
      })
    }
    const end = plus(part.wall_clock_ms, late)
    joined.wall_clock_ms = end === null ? joined.wall_clock_ms : Math.max(end, joined.wall_clock_ms ?? 0)
    if (!part.evidence.includes('tool_calls') && joined.evidence.includes('tool_calls'))
      joined.gaps.push(incomplete(`The trace ${part.case_id} of this conversation does not show its tool calls.`))
  }
  return joined
}

/** The traces, with those of one conversation made into one, in the place of the first. It is named by their id. */
export function joinConversations(traces: readonly Trace[]): Trace[] {
  const groups = new Map<unknown, Map<string, Trace>>()
  for (const trace of traces) {
    const { conversationId, traceId, file, record } = trace
    const key = conversationId === null ? trace : `${record.source} ${conversationId}`
    // Chat messages have no ids, and are numbered in each file.
    const member = record.source === 'chat-messages' ? `${file} ${traceId}` : traceId
    const group = groups.get(key)
    // A second copy of a trace is not a further turn.
    if (group && !group.has(member)) group.set(member, trace)
    else groups.set(group ? trace : key, new Map([[member, trace]]))
  }
  return [...groups.values()].map((group) => {
    const members = [...group.values()]
    const [first] = members as [Trace]
    if (members.length === 1) return first
    const traceId = first.conversationId as string
    return {
      ...first,
      traceId,
      record: joinRecords(
        members.map(({ record }) => record),
        traceId,
      ),
    }
  })
}
