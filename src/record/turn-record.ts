// One turn as a record of its own, so that whatever reads a record can read a turn.
import { UserError } from '../errors/user-error.js'
import { plural } from '../text/format.js'
import { blankRecord } from './blank.js'
import { finalMessage, stateOf } from './draft.js'
import { hidesSpending } from './gaps.js'
import { locate, recordPath } from './location.js'
import { agentCost } from './metrics.js'
import { replyOf } from './reply.js'
import type { Approval, Evidence, Gap, RunRecord, ToolCall, Turn } from './schema.js'
import { placeCalls, turnFinder } from './turn-calls.js'

/** The part of a record for one turn. */
export interface TurnRecord extends RunRecord {
  /** Which turn it is, counted from 1, and what was said before it. */
  turn: { number: number; earlier: { input: unknown; reply: string | null }[] }
}

/** Whether a record is one turn of another. */
export const isTurnRecord = (record: RunRecord): record is TurnRecord => 'turn' in record

const UNPLACED: Gap = {
  kind: 'unattributed_call',
  detail: 'A call may belong to this turn or to another. Await each turn before the next, or assert on the whole run.',
}

/** When a call was last taken up: a call that waits for approval is asked for in one turn, and runs in another. */
function takenUpAt(call: ToolCall, { approvals, llm_calls }: RunRecord): number {
  const askedAt = llm_calls[call.llm_call ?? -1]?.started_at_ms ?? call.started_at_ms ?? 0
  // Some providers use an id again in a later turn.
  const own =
    call.approval && approvals.find((one) => one.call_id === call.call_id && (one.asked_at_ms ?? -1) >= askedAt)
  return Math.max(call.started_at_ms ?? -1, own?.answered_at_ms ?? -1)
}

/** A tool call as it stood at a moment. */
export function toolCallAt(time: number, call: ToolCall, record: RunRecord): ToolCall {
  if (takenUpAt(call, record) < time) return call
  const noResult = { result_raw: null, result_sent: null, result_seen_by: null, completed: false, error: null }
  const noHandler = { arguments_received: null, handler_observed: false, answered_by: null, started_at_ms: null }
  return { ...call, ...noResult, ...noHandler, duration_ms: null, ...(call.approval && { approval: 'asked' }) }
}

/** A request for approval as it stood at a moment. */
export function approvalAt(time: number, approval: Approval): Approval {
  return (approval.answered_at_ms ?? -1) < time
    ? approval
    : { ...approval, status: 'asked', response: null, answered_at_ms: null }
}

function indexOfTurn(n: number, count: number): number {
  if (!Number.isInteger(n) || n === 0)
    throw new UserError(`A turn is counted from 1, or from -1 for the last, so there is no turn ${String(n)}.`)
  if (Math.abs(n) <= count) return n > 0 ? n - 1 : count + n
  const fix = count === 0 ? ' Await run.converse() or run.agent() first.' : ''
  throw new UserError(`There is no turn ${n}: the record has ${plural(count, 'turn')}.${fix}`)
}

/** The part of a record for one turn, counted from 1 (-1 is the last). Every matcher takes it. */
export function turnOf(given: RunRecord, n: number): TurnRecord {
  // A record that a program kept from an earlier release lacks the newer fields.
  const record = blankRecord(given)
  record.turns = placeCalls(record)
  const { turns } = record
  const index = indexOfTurn(n, turns.length)
  const earlier = turns.slice(0, index).map((one) => ({ input: one.input, reply: replyOf(record, one).text }))
  const part = { ...(turns.length === 1 ? record : partOf(record, index)), turn: { number: index + 1, earlier } }
  const path = recordPath(given)
  return path === undefined ? part : (locate(part, path) as TurnRecord)
}

function partOf(record: RunRecord, index: number): RunRecord {
  const turn = record.turns[index] as Turn
  const turnsAt = turnFinder(record.turns)
  let isWhole = turn.llm_calls !== null && turn.tool_calls !== null
  const isOwn = (at: number | null): boolean => {
    const candidates = turnsAt(at)
    if (candidates.length > 1 && candidates.includes(index)) isWhole = false
    return candidates.length === 1 && candidates[0] === index
  }
  const ended = turn.started_at_ms + (turn.duration_ms ?? Infinity)
  const next = record.turns.find(
    (one, at) => at > index && one.started_at_ms >= Math.max(ended - 0.002, turn.started_at_ms + 0.001),
  )
  const end = next?.started_at_ms ?? Infinity

  const places = new Map(turn.llm_calls?.map((at, place) => [at, place]))
  const asked = new Set(turn.tool_calls)
  const askedEarlier = new Set(record.turns.slice(0, index).flatMap((one) => one.tool_calls ?? []))
  const tool_calls = record.tool_calls
    .filter(
      (call, at) => asked.has(at) || (askedEarlier.has(at) && turnsAt(takenUpAt(call, record)).join() === `${index}`),
    )
    .map((call) => toolCallAt(end, call, record))
    .map((call) => ({
      ...call,
      llm_call: places.get(call.llm_call ?? -1) ?? null,
      result_seen_by: places.get(call.result_seen_by ?? -1) ?? null,
    }))
  const llm_calls = [...places.keys()].flatMap((at) => record.llm_calls[at] ?? [])
  const steps = record.steps.filter((step) => isOwn(step.started_at_ms))
  const inUse = new Set([...llm_calls, ...tool_calls].map((call) => call.thread_id))
  const [known, own] = [record.tool_calls, tool_calls].map((calls) => new Set(calls.map((call) => call.call_id)))
  const isKnown = (kind: Evidence): boolean =>
    kind === 'files' ? turn.files?.complete === true : kind !== 'exit_code' || steps.length > 0
  const state_reads = record.state_reads.filter((read) => turnsAt(read.at_ms).includes(index))
  const part: RunRecord = {
    ...record,
    input: turn.input,
    output: turn.output,
    turns: [{ ...turn, llm_calls: [...llm_calls.keys()], tool_calls: [...tool_calls.keys()] }],
    conversations: [],
    llm_calls,
    tool_calls,
    steps,
    auxiliary_calls: record.auxiliary_calls.filter((call) => isOwn(call.started_at_ms)),
    threads: record.threads.filter(({ id, started_at_ms: at }) => inUse.has(id) || (at !== null && isOwn(at))),
    handoffs: record.handoffs.filter((handoff) => isOwn(handoff.at_ms)),
    approvals: record.approvals
      .filter((one) => [one.asked_at_ms, one.answered_at_ms].some((at) => at !== null && isOwn(at)))
      .map((one) => approvalAt(end, one)),
    eval_values: record.eval_values.filter((value) => turnsAt(value.at_ms).join() === `${index}`),
    eval_outputs: record.eval_outputs.filter((value) => turnsAt(value.at_ms).join() === `${index}`),
    // A denial that names no known call may be this turn's.
    permission_denials: record.permission_denials.filter(({ tool_use_id: id }) => own?.has(id) || !known?.has(id)),
    retrieved_doc_ids: turn.retrieved_doc_ids ?? (record.turns.some((one) => one.retrieved_doc_ids) ? [] : null),
    state_reads,
    state: stateOf(state_reads),
    artifacts: turn.files?.artifacts ?? [],
    modified_files: turn.files?.modified_files ?? [],
    evidence: record.evidence.filter(isKnown),
    reported: steps.length === 1 ? (steps[0]?.reported ?? null) : null,
    wall_clock_ms: turn.duration_ms,
    final_message: null,
  }
  return Object.assign(part, {
    final_message: finalMessage(part),
    cost_usd: isWhole && !hidesSpending(part) ? agentCost(part) : null,
    gaps: isWhole ? record.gaps : [...record.gaps, UNPLACED],
  })
}
