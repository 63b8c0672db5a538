// The tool calls in one model call's reply: those that it asks the agent to run, and those that the provider ran.
import type { Attempt } from '../attempt/attempt.js'
import { parseArguments } from '../json/raw.js'
import { blankToolCall } from '../record/blank.js'
import type { Block, ToolCall } from '../record/schema.js'
import { type HostedCall, hostedCalls } from '../wire/hosted-tools.js'

type Origin = Pick<ToolCall, 'llm_call' | 'thread_id'>

function hostedFields({ call_id, name, arguments: input, outcome }: HostedCall): Partial<ToolCall> {
  const isText = typeof input === 'string'
  const arguments_raw = isText ? input : (JSON.stringify(input) ?? null)
  const arguments_parsed = arguments_raw === null ? null : parseArguments(arguments_raw)
  return {
    call_id,
    answered_by: 'provider',
    ...(name !== null && { name, arguments_raw, arguments_parsed, arguments_verbatim: isText }),
    ...(outcome && { result_raw: outcome.result, result_sent: outcome.result, error: outcome.error, completed: true }),
  }
}

/** Keeps the record's tool calls in step with a reply, which is read again as it grows. */
export class AskedTools {
  readonly #attempt: Attempt
  readonly #origin: Origin
  /** Where the calls stand in the draft. */
  readonly #own: number[] = []
  readonly #hosted: number[] = []

  constructor(attempt: Attempt, origin: Origin) {
    this.#attempt = attempt
    this.#origin = origin
  }

  note(blocks: readonly Block[]): void {
    const mayHost = blocks.some(({ type }) => type === 'server_tool' || type === 'other')
    const hosted = mayHost ? hostedCalls(blocks) : undefined
    let [own, theirs] = [0, 0]
    for (const block of blocks) {
      const call = hosted?.get(block)
      if (call) {
        // The model has the result at once, within the same reply.
        const seen = call.outcome && { result_seen_by: this.#origin.llm_call }
        this.#put(this.#hosted, theirs++, { ...hostedFields(call), ...seen }, this.#begunEarlier(call))
      } else if (block.type === 'tool_call') {
        const { call_id, name, arguments_raw } = block
        const arguments_parsed = parseArguments(arguments_raw)
        this.#put(this.#own, own++, { call_id, name, arguments_raw, arguments_parsed, arguments_verbatim: true })
      }
    }
  }

  /** The reply broke off, and a retry replaces it. What the provider had run by then did run, so it stays. */
  withdraw(): void {
    for (const at of this.#own.splice(0)) this.#attempt.update('tool_calls', at, { withdrawn: true })
    this.#hosted.length = 0
  }

  /** A paused turn, or an approval, puts a call in one reply and its result in a later one. */
  #begunEarlier({ call_id }: HostedCall): number | undefined {
    const at = this.#attempt.draft.tool_calls.findLastIndex(
      (call) =>
        call.answered_by === 'provider' &&
        !call.completed &&
        call.call_id === call_id &&
        call.llm_call !== this.#origin.llm_call,
    )
    return call_id === null || at === -1 ? undefined : at
  }

  #put(places: number[], nth: number, fields: Partial<ToolCall>, earlier?: number): void {
    const at = places[nth] ?? earlier
    if (at !== undefined) this.#attempt.update('tool_calls', at, fields)
    places[nth] = at ?? this.#attempt.add('tool_calls', blankToolCall({ name: 'unknown', ...fields, ...this.#origin }))
  }
}
