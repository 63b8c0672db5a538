import { blankLlmCall, blankToolCall } from '../../record/blank.js'
import type { Block, LlmCall, ToolCall } from '../../record/schema.js'
import { asText } from '../../text/format.js'
import { asFields } from '../../wire/fields.js'
import { argumentsFrom, between, id, num, objects, str, textOfBlocks } from '../fields.js'
import { linkResults } from '../history.js'
import { claimRequest, requestsOf, type TracedRequest } from '../requests.js'
import { modelOf, replyOf, type Statelog, type StatelogEntry } from './log.js'

/** An end event is stamped when the work is over. */
const startOf = ({ tMs, data }: StatelogEntry): number | null => {
  const start = between(num(data.timeTaken), tMs)
  return start === null ? null : Math.max(0, start)
}

function llmCallOf(entry: StatelogEntry, promptStart: StatelogEntry | undefined, thread: string | null): LlmCall {
  const { data } = entry
  const [completion, usage, reply] = [asFields(data.completion), asFields(data.usage), replyOf(entry)]
  const blocks = objects(completion.toolCalls).map(
    (call): Block => ({
      type: 'tool_call',
      call_id: id(call.id),
      name: str(call.name) ?? 'unknown',
      arguments_raw: asText(call.arguments ?? {}),
    }),
  )
  if (reply !== null) blocks.unshift({ type: 'text', text: asText(reply) })
  return blankLlmCall({
    protocol: 'statelog',
    model: modelOf(data) ?? modelOf(completion),
    requested_model: modelOf(promptStart?.data ?? {}),
    max_tokens: num(promptStart?.data.maxTokens),
    system: objects(data.messages).find(({ role }) => role === 'system')?.content ?? null,
    tools: data.tools ?? null,
    request_messages: Array.isArray(data.messages) ? data.messages : null,
    response_blocks: blocks,
    text: textOfBlocks(blocks),
    stop_reason: str(completion.rawStopReason) ?? str(completion.stopReason) ?? str(data.finishReason),
    input_tokens: num(usage.inputTokens),
    output_tokens: num(usage.outputTokens),
    cache_read_input_tokens: num(usage.cachedInputTokens),
    cache_write_input_tokens: num(usage.cacheCreationInputTokens),
    cost_usd: num(asFields(data.cost).totalCost),
    streamed: typeof data.stream === 'boolean' ? data.stream : null,
    started_at_ms: startOf(entry),
    duration_ms: num(data.timeTaken),
    thread_id: thread,
  })
}

/** A statelog's calls, and the `error` events that were a tool's. `threadOf` gives an event's `thread_id`. */
export function callsOf(
  log: Statelog,
  threadOf: (entry: StatelogEntry) => string | null,
): { llmCalls: LlmCall[]; toolCalls: ToolCall[]; toolErrors: Set<StatelogEntry> } {
  const llmCalls: LlmCall[] = []
  const tools = new Map<StatelogEntry, ToolCall>()
  const toolErrors = new Set<StatelogEntry>()
  const starts = log.toolStarts()
  const promptStarts = new Map<string | null, StatelogEntry>()
  const askers = new Map<string | null, number>()
  const running = new Map<string | null, ToolCall>()
  const open: TracedRequest[] = []

  const begin = (entry: StatelogEntry, startedAt: number | null): ToolCall => {
    const [name, thread] = [str(entry.data.toolName) ?? 'unknown', threadOf(entry)]
    const request = claimRequest(open, { call_id: null, name, raw: entry.rawArgs, thread_id: thread })
    const call = blankToolCall({
      call_id: request?.call_id ?? null,
      name,
      ...argumentsFrom(request?.arguments_raw ?? entry.rawArgs),
      started_at_ms: startedAt,
      llm_call: request?.llm_call ?? (entry.parentSpanId === null ? null : askers.get(entry.parentSpanId)) ?? null,
      thread_id: thread,
    })
    tools.set(entry, call)
    return call
  }

  for (const entry of log.entries) {
    const { type, data, spanId } = entry
    if (type === 'promptStart') promptStarts.set(spanId, entry)
    else if (type === 'promptCompletion') {
      const call = llmCallOf(entry, promptStarts.get(spanId), threadOf(entry))
      askers.set(spanId, llmCalls.length)
      for (const request of requestsOf(call, llmCalls.length)) open.push(request)
      llmCalls.push(call)
    } else if (type === 'toolCallStart') running.set(spanId, begin(entry, entry.tMs))
    else if (type === 'toolCall') {
      const call = tools.get(starts.get(entry) ?? entry) ?? begin(entry, startOf(entry))
      // An error inside a tool that went on to return was handled there.
      Object.assign(call, { result_raw: data.output ?? null, completed: true, error: null })
      call.duration_ms = num(data.timeTaken) ?? between(call.started_at_ms, entry.tMs)
      running.delete(spanId)
    } else if (type === 'error') {
      // A failing tool logs `error` on its span, and no `toolCall`.
      const call = running.get(spanId)
      if (call || data.errorType === 'toolError') toolErrors.add(entry)
      if (!call) continue
      call.error = str(data.message) ?? 'The tool failed.'
      call.completed = true
      call.duration_ms = between(call.started_at_ms, entry.tMs)
    }
  }
  const toolCalls = [...tools.values()]
  linkResults(llmCalls, toolCalls)
  return { llmCalls, toolCalls, toolErrors }
}
