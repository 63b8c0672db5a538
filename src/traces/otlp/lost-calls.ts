import type { Gap, LlmCall, ToolCall } from '../../record/schema.js'
import { incomplete } from '../gaps.js'
import { isReplyCut } from './content.js'
import type { Node } from './tree.js'

const ASKS_FOR_TOOLS = /^(?:tool[-_](?:calls?|use)|function_call)$/i

/** Whether a tool span starts between a model call and the next one of its thread. */
function isFollowed(call: LlmCall, llmCalls: readonly LlmCall[], executed: readonly ToolCall[]): boolean {
  const from = call.started_at_ms ?? 0
  const end = from + (call.duration_ms ?? 0)
  const next = llmCalls.find((one) => one.thread_id === call.thread_id && (one.started_at_ms ?? 0) > end)
  const to = next?.started_at_ms ?? Number.POSITIVE_INFINITY
  return executed.some(({ started_at_ms: at }) => at === null || (at >= from && at <= to))
}

/** The gaps for replies whose tool calls the spans may not show. `llmCalls` are the calls of `models`. */
export function lostCalls(
  nodes: readonly Node[],
  models: readonly Node[],
  llmCalls: readonly LlmCall[],
  executed: readonly ToolCall[],
): Gap[] {
  // The attribute that says what a span is can be among those that were dropped.
  const cut = [...models, ...nodes.filter(({ kind, span }) => kind === 'other' && span.dropped > 0)]
    .filter(({ span }) => isReplyCut(span))
    .map(({ span }) => `The reply in span ${span.spanId} may not be whole. Raise the SDK's limits on span attributes.`)
  const unshown = llmCalls.flatMap((call, at) => {
    const span = models[at]?.span
    // The AI SDK can get an object by means of a tool that nothing runs.
    if (!ASKS_FOR_TOOLS.test(call.stop_reason ?? '') || span?.attributes.has('ai.response.object')) return []
    if (call.response_blocks.some(({ type }) => type === 'tool_call') || isFollowed(call, llmCalls, executed)) return []
    return `The reply in span ${span?.spanId} asked for a tool, and the trace does not say which.`
  })
  return [...cut, ...unshown].map(incomplete)
}
