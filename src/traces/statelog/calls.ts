import { blankLlmCall, blankToolCall } from '../../record/blank.js'
import type { Block, LlmCall, ToolCall } from '../../record/schema.js'
import { asText } from '../../text/format.js'
import { asFields, asList, type Fields } from '../../wire/fields.js'
import { argumentsFrom, between, id, num, objects, str, textOfBlocks } from '../fields.js'
import { linkResults } from '../history.js'
import { withHostedCalls } from '../hosted.js'
import { claimRequest, interleaved, requestsOf, type TracedRequest, unansweredCall } from '../requests.js'
import { completionOf, modelOf, replyOf, type Statelog, type StatelogEntry } from './log.js'

/** Far more than a provider makes for one reply, so that a damaged count cannot fill the memory. */
const MAX_HOSTED_CALLS = 1000

/** An end event is stamped when the work is over. */
const startOf = ({ tMs, data }: StatelogEntry): number | null => {
  const start = between(num(data.timeTaken), tMs)
  return start === null ? null : Math.max(0, start)
}

/** Tools that the provider ran have no events. One entry stands for `callCount` calls, or else for one. */
function hostedBlocks({ tool, queries, sources, callCount }: Fields): Block[] {
  const [name, asked] = [str(tool) ?? 'unknown', asList(queries)]
  const count = Math.min(Math.max(num(callCount) ?? 1, 1), MAX_HOSTED_CALLS)
  const argumentsAt = (at: number): Fields | null =>
    asked.length === count ? { query: asked[at] } : count === 1 && asked.length > 0 ? { queries } : null
  return Array.from({ length: count }, (_, at) => ({
    type: 'server_tool',
    name,
    raw: { type: 'hosted', arguments: argumentsAt(at), result: sources ?? null },
  }))
}

function llmCallOf(entry: StatelogEntry, promptStart: StatelogEntry | undefined, thread: string | null): LlmCall {
  const { data } = entry
  const [completion, reply] = [completionOf(data), replyOf(entry)]
  const usage = asFields(data.usage ?? completion.usage)
  const blocks = objects(completion.toolCalls).map(
    (call): Block => ({
      type: 'tool_call',
      call_id: id(call.id),
      name: str(call.name) ?? 'unknown',
      arguments_raw: asText(call.arguments ?? {}),
    }),
  )
  if (reply !== null) blocks.unshift({ type: 'text', text: asText(reply) })
  blocks.unshift(...objects(completion.hostedToolResults).flatMap(hostedBlocks))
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
    cost_usd: num(asFields(data.cost ?? completion.cost).totalCost),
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
    // A tool's events may name no thread, or another than the reply that asked.
    const named = open.filter((one) => one.name === name)
    const asker = named.find((one) => one.thread_id === thread) ?? named.at(-1)
    const request = asker && claimRequest(open, { call_id: null, name, raw: entry.rawArgs, thread_id: asker.thread_id })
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
  // A tool that is unknown, removed or past the limit of rounds is asked for and never starts.
  const toolCalls = withHostedCalls(llmCalls, interleaved([...tools.values()], open.map(unansweredCall)))
  linkResults(llmCalls, toolCalls)
  return { llmCalls, toolCalls, toolErrors }
}
