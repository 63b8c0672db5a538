import { canonicalJson } from '../../json/hash.js'
import { parseArguments, rawMembers, rawSlice } from '../../json/raw.js'
import { blankLlmCall, blankToolCall } from '../../record/blank.js'
import type { Block, LlmCall, Thread, ToolCall } from '../../record/schema.js'
import { asText } from '../../text/format.js'
import { asFields, asList, type Fields } from '../../wire/fields.js'
import { argumentsFrom, between, epochMs, id, num, objects, str } from '../fields.js'
import { textOfContent } from '../history.js'
import { anthropicUsage } from './result.js'

/** The id of the `Agent` call whose sub-agent wrote this line, which is also its thread's id; null for the main agent. */
export function subagentOf(event: unknown): string | null {
  return id(asFields(event).parent_tool_use_id)
}

/** What is being streamed on one thread, with `--include-partial-messages`. */
interface Stream {
  call: LlmCall
  /** Tool call ids by block index. */
  toolIds: Map<unknown, string>
}

/** The model calls, tool calls and sub-agents in Claude Code's `assistant`, `user` and `stream_event` lines. */
export class Transcript {
  readonly llmCalls: LlmCall[] = []
  readonly toolCalls: ToolCall[] = []
  readonly threads = new Map<string, Thread>()
  input: string | null = null
  /** The first timestamp. Only some lines of some versions have one. */
  origin: number | null = null
  readonly #messages = new Map<string, number>()
  readonly #tools = new Map<string | null, ToolCall>()
  readonly #unseen = new Map<string | null, ToolCall[]>()
  readonly #streams = new Map<string | null, Stream>()
  readonly #streamedArguments = new Map<string | null, string>()

  /** One message spans several lines, each with some of its blocks. */
  assistant(event: Fields, line: string): void {
    const message = asFields(event.message)
    const { call, index } = this.#callFor(message, subagentOf(event))
    const now = this.#timeOf(event)
    call.stop_reason = str(message.stop_reason) ?? call.stop_reason
    if (event.error) call.error = textOfContent(message.content) ?? asText(event.error)
    if (typeof message.content === 'string') call.response_blocks.push({ type: 'text', text: message.content })
    let sources: { text: string }[] | undefined
    for (const [at, block] of asList(message.content).map(asFields).entries()) {
      if (block.type !== 'tool_use') {
        call.response_blocks.push(blockOf(block))
        continue
      }
      const callId = id(block.id)
      if (callId !== null && this.#tools.get(callId)?.llm_call === index) continue
      sources ??= rawMembers(rawSlice(line, ['message', 'content'])?.text ?? '')
      // Claude Code prints the input parsed and serialised again. Only the deltas hold the provider's own text.
      const streamed = this.#streamedArguments.get(callId)
      const verbatim = streamed !== undefined && canonicalJson(parseArguments(streamed)) === canonicalJson(block.input)
      const raw = verbatim
        ? streamed
        : (rawSlice(sources[at]?.text ?? '', ['input'])?.text ?? JSON.stringify(block.input ?? {}))
      const name = str(block.name) ?? 'unknown'
      const tool = blankToolCall({
        call_id: callId,
        name,
        ...argumentsFrom(raw),
        arguments_verbatim: verbatim,
        started_at_ms: now,
        llm_call: index,
        thread_id: call.thread_id,
      })
      call.response_blocks.push({ type: 'tool_call', call_id: callId, name, arguments_raw: raw })
      this.toolCalls.push(tool)
      if (callId === null) continue
      this.#tools.set(callId, tool)
      // A sub-agent that uses no tool may write no line of its own.
      if (name === 'Agent' || name === 'Task') this.#enter(callId)
    }
  }

  user(event: Fields): void {
    const { content } = asFields(event.message)
    const thread = subagentOf(event)
    const now = this.#timeOf(event)
    this.#enter(thread)
    if (thread === null && this.llmCalls.length === 0) this.input ??= textOfContent(content)
    for (const block of objects(content)) {
      const tool = block.type === 'tool_result' && this.#tools.get(id(block.tool_use_id))
      if (!tool) continue
      tool.result_raw = block.content ?? null
      tool.result_sent = tool.result_raw
      tool.completed = true
      tool.error = block.is_error === true ? textOfContent(block.content) || 'The tool failed.' : null
      tool.duration_ms = between(tool.started_at_ms, now)
      this.#unseen.get(tool.thread_id)?.push(tool) ?? this.#unseen.set(tool.thread_id, [tool])
      const started = this.threads.get(tool.call_id ?? '')
      if (started) started.duration_ms = num(asFields(event.tool_use_result).totalDurationMs) ?? tool.duration_ms
    }
  }

  streamEvent(line: Fields): void {
    const event = asFields(line.event)
    const thread = subagentOf(line)
    if (event.type === 'message_start' && id(asFields(event.message).id) !== null) {
      const { call } = this.#callFor(asFields(event.message), thread)
      call.streamed = true
      call.time_to_first_token_ms = num(line.ttft_ms)
      this.#streams.set(thread, { call, toolIds: new Map() })
    }
    const stream = this.#streams.get(thread)
    if (!stream) return
    const delta = asFields(event.delta)
    const toolId = id(asFields(event.content_block).id) ?? stream.toolIds.get(event.index)
    if (event.type === 'message_delta') {
      stream.call.stop_reason = str(delta.stop_reason) ?? stream.call.stop_reason
      stream.call.output_tokens = anthropicUsage(event.usage).output
    } else if (toolId !== undefined) {
      stream.toolIds.set(event.index, toolId)
      this.#streamedArguments.set(toolId, (this.#streamedArguments.get(toolId) ?? '') + (str(delta.partial_json) ?? ''))
    }
  }

  #callFor(message: Fields, thread: string | null): { call: LlmCall; index: number } {
    const responseId = id(message.id)
    const index = this.#messages.get(responseId ?? '') ?? this.llmCalls.length
    const known = this.llmCalls[index]
    if (known) return { call: known, index }
    // A message's `output_tokens` is an early undercount, so it stays unknown unless `message_delta` gives it.
    const usage = anthropicUsage(message.usage)
    const call = blankLlmCall({
      protocol: 'claude-code',
      model: str(message.model),
      response_id: responseId,
      input_tokens: usage.input,
      cache_read_input_tokens: usage.cache_read,
      cache_write_input_tokens: usage.cache_create,
      thread_id: thread,
    })
    this.llmCalls.push(call)
    if (responseId !== null) this.#messages.set(responseId, index)
    this.#enter(thread)
    for (const tool of this.#unseen.get(thread) ?? []) tool.result_seen_by = index
    this.#unseen.delete(thread)
    return { call, index }
  }

  #enter(thread: string | null): void {
    if (thread === null || this.threads.has(thread)) return
    const tool = this.#tools.get(thread)
    const input = asFields(tool?.arguments_parsed)
    this.threads.set(thread, {
      id: thread,
      label: str(input.subagent_type) ?? str(input.description) ?? tool?.name ?? null,
      parent_id: tool?.thread_id ?? null,
      started_at_ms: tool?.started_at_ms ?? null,
      duration_ms: null,
    })
  }

  #timeOf(event: Fields): number | null {
    const time = epochMs(event.timestamp)
    this.origin ??= time
    return between(this.origin, time)
  }
}

function blockOf(block: Fields): Block {
  const type = str(block.type) ?? ''
  if (type === 'text') return { type: 'text', text: str(block.text) ?? '' }
  if (type.endsWith('thinking')) return { type: 'reasoning', text: str(block.thinking) }
  if (/_tool_(?:use|result)$/.test(type)) return { type: 'server_tool', name: str(block.name), raw: block }
  return { type: 'other', raw: block }
}
