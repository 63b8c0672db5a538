// A request carries the results of the tools that earlier replies asked for. That is the only source of
// results for an agent whose handlers we cannot see.

import type { Attempt } from '../attempt/attempt.js'
import { agentScope } from '../attempt/scope.js'
import { type MatchWay, matchUp } from '../record/match-up.js'
import type { ToolCall } from '../record/schema.js'
import { asText } from '../text/format.js'
import type { Protocol, SentResult } from '../wire/protocol.js'
import { isRefusal } from '../wire/refusals.js'
import { remoteWork } from './site.js'

interface Waiting {
  at: number
  call: ToolCall
}

/** Messages are interned, so equal ones are identical. */
function sharedPrefix(a: readonly unknown[], b: readonly unknown[]): number {
  let length = 0
  while (length < a.length && a[length] === b[length]) length++
  return length
}

const sameId: MatchWay<Waiting, SentResult> = ({ call }, results) =>
  results.find(({ call_id }) => call_id && call_id === call.call_id)
const couldBe: MatchWay<Waiting, SentResult> = ({ call }, results) =>
  call.answered_by === 'provider'
    ? undefined
    : results.find(({ call_id, name }) => !(call.call_id && call_id) && (name === null || name === call.name))

/**
 * Notes that a framework failed a call before its handler, by default because the user did not approve it. Most
 * protocols then send the model an ordinary result, in any words.
 */
export function noteRefusal(callId: string | null, error = 'The call was not approved.'): void {
  remoteWork()?.tell('refusal', callId, error)
  const attempt = agentScope()?.attempt
  const at = attempt?.draft.tool_calls.findLastIndex((call) => callId !== null && call.call_id === callId) ?? -1
  // Later requests hold the refusal again, when the id may stand for a newer call that has been answered.
  const call = attempt?.draft.tool_calls[at]
  if (call?.result_seen_by === null && !attempt?.draft.handler_runs.some((run) => run.call_id === callId))
    attempt?.update('tool_calls', at, { error })
}

/** Records the tool results that model call number `index` is the first to carry. */
export function noteSentResults(attempt: Attempt, protocol: Protocol, index: number): void {
  const { llm_calls, tool_calls } = attempt.draft
  const byReply = new Map<number, Waiting[]>()
  for (const [at, call] of tool_calls.entries()) {
    if (call.result_seen_by !== null || call.llm_call === null || call.withdrawn) continue
    byReply.set(call.llm_call, [...(byReply.get(call.llm_call) ?? []), { at, call }])
  }
  if (byReply.size === 0) return

  const messages = llm_calls[index]?.request_messages ?? []
  const sharedWith = (other: number): number => sharedPrefix(llm_calls[other]?.request_messages ?? [], messages)
  let seen = 0
  for (let other = index - 1; other >= 0; other--) {
    const shared = sharedWith(other)
    seen = Math.max(seen, shared)
    if (shared > 0 && shared === llm_calls[other]?.request_messages?.length) break
  }
  // From the end, since an id may have been used in an earlier turn too.
  const results = protocol.sentResults(messages, seen).toReversed()

  // Parallel conversations may use the same ids, so the one that this request continues chooses first.
  for (const [, calls] of [...byReply].sort(([a], [b]) => sharedWith(b) - sharedWith(a) || b - a)) {
    const matched = matchUp(calls.reverse(), results, sameId, couldBe)
    for (const [nth, { at, call }] of calls.entries()) {
      const sent = matched[nth]
      if (!sent) continue
      const result = sent.content ?? null
      const error = sent.is_error || isRefusal(result) ? asText(result) : call.error
      attempt.update('tool_calls', at, {
        result_raw: result,
        result_sent: result,
        completed: true,
        error,
        result_seen_by: index,
      })
    }
  }
}
