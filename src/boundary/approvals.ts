// A framework's pauses for a person's decision, and the tool calls that they are about.
import type { Attempt } from '../attempt/attempt.js'
import { agentScope, currentScope } from '../attempt/scope.js'
import { canonicalJson } from '../json/hash.js'
import type { Approval } from '../record/schema.js'
import { toStorable } from '../record/storable.js'
import { remoteWork } from './site.js'

/** What a person is asked about. A call without an id is found by its name and arguments. */
export interface ApprovalSubject {
  callId: string | null
  name: string | null
  request: unknown
  /** It is about the call whose handler is running, if one is and it names no other. */
  isOfHandler?: boolean
}

/** A question or its answer. With `isFirstOnly`, a call that has been put to a person already is passed over. */
export type ApprovalEvent = ApprovalSubject & Pick<Approval, 'status'> & { response?: unknown; isFirstOnly?: boolean }

function callFor(attempt: Attempt, { callId, name, request }: ApprovalSubject, taken: ReadonlySet<number>): number {
  // A framework may ask while the reply that holds the call is still streaming.
  for (const work of attempt.open) work.flush()
  const calls = attempt.draft.tool_calls
  if (callId !== null) return calls.findLastIndex((call) => call.call_id === callId && !call.withdrawn)
  const sent = canonicalJson(toStorable(request))
  return calls.findIndex(
    (call, at) =>
      call.name === name &&
      call.result_seen_by === null &&
      !call.withdrawn &&
      !taken.has(at) &&
      canonicalJson(call.arguments_parsed) === sent,
  )
}

/** The index of the request that an answer, or the same question asked again, belongs to; -1 if there is none. */
function openRequest({ draft }: Attempt, about: Pick<Approval, 'name' | 'call_id' | 'request'>): number {
  const isSame = (one: Approval): boolean =>
    one.call_id === about.call_id &&
    (one.call_id !== null || canonicalJson(one.request) === canonicalJson(about.request))
  return draft.approvals.findLastIndex((one) => one.status === 'asked' && isSame(one))
}

/** Notes that a person was asked about each of these, or how they answered. */
export function noteApprovals(events: readonly ApprovalEvent[]): void {
  remoteWork()?.tell('approvals', toStorable(events))
  const scope = currentScope()
  if (!scope) return
  const { attempt } = scope
  const taken = new Set<number>()
  for (const { status, response = null, isFirstOnly, ...given } of events) {
    const run = given.isOfHandler && scope.handler ? attempt.draft.handler_runs[scope.handler.index] : undefined
    const subject = run ? { ...given, callId: given.callId ?? run.call_id, name: run.name } : given
    if (isFirstOnly && wasAsked(subject.callId)) continue
    const at = callFor(attempt, subject, taken)
    taken.add(at)
    const call = attempt.draft.tool_calls[at]
    const about = {
      name: call?.name ?? subject.name,
      call_id: call?.call_id ?? subject.callId,
      request: toStorable(subject.request),
    }
    const open = openRequest(attempt, about)
    // The test's own code may answer the agent's question, but its own questions are not the agent's.
    if (open === -1 && scope.actor.kind !== 'agent') continue
    const blank = { response: null, asked_at_ms: null, answered_at_ms: null }
    const answer = { status, response: toStorable(response), answered_at_ms: attempt.now() }
    if (status === 'asked') {
      if (open === -1) attempt.add('approvals', { ...about, ...blank, status, asked_at_ms: attempt.now() })
    } else if (open !== -1) attempt.update('approvals', open, answer)
    // A resumed graph reads its earlier answers again.
    else if (call?.approval !== status) attempt.add('approvals', { ...about, ...blank, ...answer })
    if (call) attempt.update('tool_calls', at, { approval: status })
  }
}

/** Whether the latest call with this id has been put to a person already. */
function wasAsked(callId: string | null): boolean {
  return currentScope()?.attempt.draft.tool_calls.findLast((call) => call.call_id === callId)?.approval !== undefined
}

/** Notes that the running handler is about to throw only to wait for a person. */
export function notePause(): void {
  remoteWork()?.tell('pause')
  const scope = agentScope()
  if (scope?.handler) scope.attempt.update('handler_runs', scope.handler.index, { paused: true })
}
