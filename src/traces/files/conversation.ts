import { blankLlmCall, blankRecord, blankToolCall } from '../../record/blank.js'
import type { Block, Gap, LlmCall, RunRecord, Thread, ToolCall } from '../../record/schema.js'
import { argumentsFrom, between, textOfBlocks } from '../fields.js'
import { resultWithoutCall } from '../gaps.js'
import { withHostedCalls } from '../hosted.js'
import { type TurnStart, turnsOf } from '../turns.js'

/** A tool's result. Without a `callId` it answers the first waiting call, of this `name` if there is one. */
export interface ToolOutcome {
  callId: string | null
  name?: string | null
  content: unknown
  error?: string | null
  at?: number | null
  thread?: string | null
}

/** Builds a record from user messages, replies and tool results, given in the order in which they came. */
export class Conversation {
  readonly llmCalls: LlmCall[] = []
  readonly toolCalls: ToolCall[] = []
  readonly threads: Thread[] = []
  readonly gaps: Gap[] = []
  readonly starts: TurnStart[] = []
  readonly #source: string
  readonly #waiting = new Map<string | null, ToolCall[]>()
  readonly #unseen = new Map<string | null, ToolCall[]>()
  #origin: number | null = null
  #end: number | null = null

  constructor(source: string) {
    this.#source = source
  }

  /** A time since 1970 as the milliseconds after the first one given. */
  time(epochMs: number | null): number | null {
    this.#origin ??= epochMs
    const at = between(this.#origin, epochMs)
    if (at !== null) this.#end = Math.max(this.#end ?? at, at)
    return at
  }

  user(input: unknown, at: number | null = null): void {
    this.starts.push({ input, at, llmCall: this.llmCalls.length })
  }

  /** Adds a model call, and gives its index for `say`. */
  reply(fields: Partial<LlmCall> = {}): number {
    const index = this.llmCalls.push(blankLlmCall({ protocol: this.#source, ...fields })) - 1
    const thread = fields.thread_id ?? null
    for (const call of this.#unseen.get(thread) ?? []) call.result_seen_by = index
    this.#unseen.delete(thread)
    return index
  }

  /** Adds blocks to a reply, and gives the tool calls among them. */
  say(index: number, blocks: readonly Block[], fields: Partial<ToolCall> = {}): ToolCall[] {
    const { response_blocks, thread_id } = this.llmCalls[index] as LlmCall
    return blocks.flatMap((block) => {
      response_blocks.push(block)
      if (block.type !== 'tool_call') return []
      const { call_id, name, arguments_raw } = block
      return this.call({ call_id, name, ...argumentsFrom(arguments_raw), llm_call: index, thread_id, ...fields })
    })
  }

  /** Adds a tool call. */
  call(fields: Partial<ToolCall> & { name: string }): ToolCall {
    const call = blankToolCall(fields)
    this.toolCalls.push(call)
    if (!call.completed) this.#waiting.get(call.thread_id)?.push(call) ?? this.#waiting.set(call.thread_id, [call])
    return call
  }

  /** The call that a result would answer. Some providers reuse ids, so the latest reply's calls come first. */
  waitingFor({ callId, name, thread = null }: Omit<ToolOutcome, 'content'>): ToolCall | undefined {
    const fitting = (this.#waiting.get(thread) ?? []).filter((call) =>
      callId !== null && call.call_id !== null ? call.call_id === callId : !name || call.name === name,
    )
    return fitting.find((call) => call.llm_call === fitting.at(-1)?.llm_call)
  }

  /** Gives a call its result. A result that no call waits for is a gap. */
  result(outcome: ToolOutcome): ToolCall | undefined {
    const call = this.waitingFor(outcome)
    if (!call) {
      const isRepeat = outcome.callId !== null && this.toolCalls.some((one) => one.call_id === outcome.callId)
      if (!isRepeat) this.gaps.push(resultWithoutCall(outcome.callId))
      return undefined
    }
    const waiting = this.#waiting.get(call.thread_id) ?? []
    waiting.splice(waiting.lastIndexOf(call), 1)
    call.result_raw = outcome.content ?? null
    call.result_sent = call.result_raw
    call.completed = true
    call.error = outcome.error ?? null
    call.duration_ms = between(call.started_at_ms, outcome.at ?? null)
    this.#unseen.get(call.thread_id)?.push(call) ?? this.#unseen.set(call.thread_id, [call])
    return call
  }

  /** The record, which passed unless `fields` says otherwise. */
  record(fields: Partial<RunRecord> = {}): RunRecord {
    const llm_calls = this.llmCalls.map((call) => ({ ...call, text: call.text ?? textOfBlocks(call.response_blocks) }))
    const tool_calls = withHostedCalls(llm_calls, this.toolCalls)
    const last = llm_calls.findLast((call) => call.thread_id === null) ?? llm_calls.at(-1)
    const answer = fields.final_message === undefined ? last?.text || null : fields.final_message
    return blankRecord({
      source: this.#source,
      status: 'passed',
      started_at: this.#origin === null ? null : new Date(this.#origin).toISOString(),
      evidence: ['model_calls', 'tool_calls', 'threads'],
      input: this.starts[0]?.input ?? null,
      output: answer,
      turns: turnsOf(this.starts, { llm_calls, tool_calls }),
      llm_calls,
      tool_calls,
      threads: this.threads,
      final_message: answer,
      wall_clock_ms: this.#end,
      gaps: this.gaps,
      ...fields,
    })
  }
}
