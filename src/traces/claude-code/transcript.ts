import { canonicalJson } from '../../json/hash.js'
import { parseArguments, rawMembers, rawSlice } from '../../json/raw.js'
import { blankLlmCall, blankToolCall } from '../../record/blank.js'
import type { Block, Denial, Gap, LlmCall, RunRecord, Thread, ToolCall } from '../../record/schema.js'
import { asText } from '../../text/format.js'
import { asFields, asList, type Fields } from '../../wire/fields.js'
import { argumentsFrom, between, epochMs, id, num, objects, str, textOfBlocks } from '../fields.js'
import { incomplete, resultWithoutCall, unseenSubagent } from '../gaps.js'
import { textOfContent } from '../history.js'
import { withHostedCalls } from '../hosted.js'
import { type TurnStart, turnsOf } from '../turns.js'
import { anthropicBlock } from './blocks.js'
import { promptOf } from './prompt.js'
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
  readonly gaps: Gap[] = []
  /** The first timestamp. Only some lines of some versions have one. */
  origin: number | null = null
  readonly #starts: (TurnStart & { isCommand: boolean })[] = []
  /** What each `assistant` line added, by its uuid, since a later line can take it back. */
  readonly #added = new Map<unknown, { call: LlmCall; blocks: Block[]; tools: ToolCall[] }>()
  readonly #retracted = new Set<LlmCall | ToolCall>()
  /** How many tool calls each sub-agent made, as its result says. */
  readonly #statedCalls = new Map<string | null, number>()
  readonly #messages = new Map<string, number>()
  readonly #tools = new Map<string | null, ToolCall>()
  readonly #unseen = new Map<string | null, ToolCall[]>()
  readonly #streams = new Map<string | null, Stream>()
  readonly #streamedArguments = new Map<string | null, string>()

  /** One message spans several lines, each with some of its blocks. It gives the message's call. */
  assistant(event: Fields, line: string): LlmCall {
    this.retract(event.supersedes)
    const message = asFields(event.message)
    const { call, index } = this.#callFor(message, subagentOf(event))
    const now = this.#timeOf(event)
    if (typeof message.content !== 'string' && !Array.isArray(message.content))
      this.gaps.push(incomplete('A reply in the trace has no content that can be read.'))
    const before = { blocks: call.response_blocks.length, tools: this.toolCalls.length }
    this.#retracted.delete(call)
    call.stop_reason = str(message.stop_reason) ?? call.stop_reason
    if (event.error) call.error = textOfContent(message.content) ?? asText(event.error)
    if (typeof message.content === 'string') call.response_blocks.push({ type: 'text', text: message.content })
    let sources: { text: string }[] | undefined
    for (const [at, block] of asList(message.content).map(asFields).entries()) {
      if (block.type !== 'tool_use') {
        call.response_blocks.push(anthropicBlock(block))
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
    const [blocks, tools] = [call.response_blocks.slice(before.blocks), this.toolCalls.slice(before.tools)]
    if (event.uuid) this.#added.set(event.uuid, { call, blocks, tools })
    return call
  }

  /** Takes back the lines with these uuids, as Claude Code does with a reply that was refused or dropped. */
  retract(uuids: unknown): void {
    for (const uuid of asList(uuids)) {
      const added = this.#added.get(uuid)
      if (!added) continue
      this.#added.delete(uuid)
      const { call, blocks, tools } = added
      call.response_blocks = call.response_blocks.filter((block) => !blocks.includes(block))
      if (call.response_blocks.length === 0) this.#retracted.add(call)
      for (const tool of tools) {
        this.#retracted.add(tool)
        if (tool.completed)
          this.gaps.push(incomplete(`Claude Code took back a call to ${tool.name}, which may have run.`))
        else this.threads.delete(tool.call_id ?? '')
      }
    }
  }

  /** The record's share of the lines so far. `model` is the one that the main agent asked for. */
  fields(
    model: string | null,
    denials: readonly Denial[],
  ): Partial<RunRecord> & Pick<RunRecord, 'llm_calls' | 'turns' | 'gaps'> {
    const llm_calls: LlmCall[] = []
    const places = this.llmCalls.map((call) => {
      const place = llm_calls.length
      if (this.#retracted.has(call)) return place
      const response_blocks = [...call.response_blocks]
      const requested_model = call.requested_model ?? (call.thread_id === null ? model : null)
      llm_calls.push({ ...call, requested_model, response_blocks, text: textOfBlocks(response_blocks) })
      return place
    })
    const placeOf = (index: number | null): number | null => {
      const place = places[index ?? -1]
      return place !== undefined && place < llm_calls.length ? place : null
    }
    const denied = new Set(denials.map((denial) => denial.tool_use_id))
    const standing = this.toolCalls
      .filter((call) => !this.#retracted.has(call))
      .map((call) => ({
        ...call,
        answered_by: call.call_id !== null && denied.has(call.call_id) ? 'denial' : call.answered_by,
        llm_call: placeOf(call.llm_call),
        result_seen_by: placeOf(call.result_seen_by),
      }))
    const tool_calls = withHostedCalls(llm_calls, standing)
    const lacksCalls = (thread: string): boolean =>
      (this.#statedCalls.get(thread) ?? 0) > tool_calls.filter((call) => call.thread_id === thread).length
    // A slash command that no reply follows, such as /exit, never reached the model.
    const starts = this.#starts
      .filter((start, at, all) => !start.isCommand || start.llmCall < (all[at + 1]?.llmCall ?? this.llmCalls.length))
      .map((start) => ({ ...start, llmCall: placeOf(start.llmCall) ?? llm_calls.length }))
    return {
      started_at: this.origin === null ? null : new Date(this.origin).toISOString(),
      input: starts[0]?.llmCall === 0 ? starts[0].input : null,
      turns: turnsOf(starts, { llm_calls, tool_calls }),
      llm_calls,
      tool_calls,
      threads: [...this.threads.values()].map((thread) => ({ ...thread })),
      gaps: [...this.gaps, ...[...this.threads.keys()].filter(lacksCalls).map(unseenSubagent)],
    }
  }

  user(event: Fields): void {
    const { content } = asFields(event.message)
    const thread = subagentOf(event)
    const now = this.#timeOf(event)
    this.#enter(thread)
    const prompt = thread === null ? promptOf(event) : null
    if (prompt) this.#starts.push({ ...prompt, at: now, llmCall: this.llmCalls.length })
    for (const block of objects(content)) {
      if (block.type !== 'tool_result') continue
      const tool = this.#tools.get(id(block.tool_use_id))
      if (!tool) this.gaps.push(resultWithoutCall(id(block.tool_use_id)))
      if (!tool) continue
      tool.result_raw = block.content ?? null
      tool.result_sent = tool.result_raw
      tool.completed = true
      tool.error = block.is_error === true ? textOfContent(block.content) || 'The tool failed.' : null
      // An error may be the tool's own, or a refusal by a hook or a permission rule.
      tool.answered_by = tool.error === null ? 'handler' : null
      tool.duration_ms = between(tool.started_at_ms, now)
      this.#unseen.get(tool.thread_id)?.push(tool) ?? this.#unseen.set(tool.thread_id, [tool])
      // A call with bad arguments starts no sub-agent.
      if (tool.error?.startsWith('<tool_use_error>')) this.threads.delete(tool.call_id ?? '')
      this.#statedCalls.set(tool.call_id, num(asFields(event.tool_use_result).totalToolUseCount) ?? 0)
      const started = this.threads.get(tool.call_id ?? '')
      if (started)
        started.duration_ms =
          num(asFields(event.tool_use_result ?? event.toolUseResult).totalDurationMs) ?? tool.duration_ms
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
