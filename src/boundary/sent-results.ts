// A request carries the results of the tools that earlier replies asked for. That is the only source of
// results for an agent whose handlers we cannot see.

import type { Attempt } from '../attempt/attempt.js'
import type { ToolCall } from '../record/schema.js'
import { asText } from '../text/format.js'
import type { Protocol, SentResult } from '../wire/protocol.js'
import { isRefusal } from '../wire/refusals.js'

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

/** Gives each call one of `results`, taking from the end, since an id may have been used in an earlier turn too. */
function match(calls: Waiting[], results: SentResult[]): Map<Waiting, SentResult> {
  const matched = new Map<Waiting, SentResult>()
  const sameId = (call: ToolCall, result: SentResult): boolean => !!call.call_id && call.call_id === result.call_id
  const couldBe = (call: ToolCall, result: SentResult): boolean =>
    call.answered_by !== 'provider' &&
    !(call.call_id && result.call_id) &&
    (result.name === null || result.name === call.name)
  for (const fits of [sameId, couldBe]) {
    for (const waiting of calls.toReversed()) {
      const index = matched.has(waiting) ? -1 : results.findLastIndex((result) => fits(waiting.call, result))
      if (index !== -1) matched.set(waiting, results.splice(index, 1)[0] as SentResult)
    }
  }
  return matched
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
  const results = protocol.sentResults(messages, seen)

  // Parallel conversations may use the same ids, so the one that this request continues chooses first.
  for (const [, calls] of [...byReply].sort(([a], [b]) => sharedWith(b) - sharedWith(a) || b - a)) {
    for (const [{ at }, { content, is_error }] of match(calls, results)) {
      const result = content ?? null
      const error = is_error || isRefusal(result) ? asText(result) : null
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
