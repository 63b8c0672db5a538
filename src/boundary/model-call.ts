// One logical model call, whatever carries it. A transport reports each try's progress; this keeps the record.

import type { Actor } from '../attempt/actor.js'
import type { Attempt } from '../attempt/attempt.js'
import type { Scope } from '../attempt/scope.js'
import { rounded } from '../host/node/clock.js'
import { parseArguments } from '../json/raw.js'
import { priceOf } from '../prices/price.js'
import { blankLlmCall, blankToolCall } from '../record/blank.js'
import type { CallList } from '../record/draft.js'
import type { LlmCall } from '../record/schema.js'
import type { DecodedReply, DecodedRequest, Protocol } from '../wire/protocol.js'
import { noteSentResults } from './sent-results.js'

/** Why a try gave no whole reply. */
export interface CallFailure {
  kind: NonNullable<LlmCall['error_kind']>
  message: string
}

/** What went wrong with a reply that has ended; null if it is whole, even where an `interruption` came after. */
export function failureIn(
  reply: DecodedReply | undefined,
  interruption: CallFailure | null = null,
): CallFailure | null {
  if (reply?.error) return { kind: 'provider', message: reply.error }
  return reply?.finished
    ? null
    : (interruption ?? { kind: 'cut_off', message: 'The reply was cut off before its end.' })
}

/** How one try ended, or how far it has come. Times are on the record's timeline. */
export interface TryState {
  startedAt: number
  /** Null while the try is open. */
  endedAt: number | null
  firstContentAt: number | null
  status: number | null
  reply: DecodedReply | undefined
  failure: CallFailure | null
  undecoded: boolean
}

/** What a provider keeps on its server, by the id of the reply that it ends with. */
class ServerHistories {
  readonly byId = new Map<string, Pick<LlmCall, 'system' | 'tools'> & { messages: unknown[] }>()
}

function wholeRequest(attempt: Attempt, protocol: Protocol, request: DecodedRequest): Partial<LlmCall> {
  const earlier = request.continues === null ? undefined : attempt.part(ServerHistories).byId.get(request.continues)
  if (request.continues !== null && !earlier) {
    attempt.warn(`A request continues ${request.continues}, which this case did not make, so its history is partial.`)
  }
  for (const warning of request.warnings ?? []) attempt.warn(warning)
  // Anthropic's threads keep the system prompt and tools too. OpenAI's keep only the messages.
  const kept = protocol.name === 'anthropic-messages' ? earlier : undefined
  return {
    system: attempt.shared.intern(request.system ?? kept?.system),
    tools: attempt.shared.intern(request.tools ?? kept?.tools),
    request_messages: [...(earlier?.messages ?? []), ...request.messages].map((message) =>
      attempt.shared.intern(message),
    ),
  }
}

/** A model call's entry in the record. */
export class ModelCall {
  readonly attempt: Attempt
  readonly actor: Actor
  readonly list: CallList
  readonly index: number
  /** Where this call's tool calls stand in the draft. */
  #toolCalls: number[] = []
  #last: TryState | undefined

  constructor(scope: Scope, protocol: Protocol, request: DecodedRequest, url: string) {
    const { attempt, actor } = scope
    const { requested_model, settings, temperature, max_tokens, seed, streamed } = request
    this.attempt = attempt
    this.actor = actor
    this.list = actor.list
    this.index = attempt.add(
      this.list,
      blankLlmCall({
        protocol: protocol.name,
        url,
        requested_model,
        settings,
        temperature,
        max_tokens,
        seed,
        streamed,
        ...wholeRequest(attempt, protocol, request),
        started_at_ms: attempt.now(),
        thread_id: scope.thread,
        judge: actor.name,
      }),
    )
    if (this.list === 'llm_calls') noteSentResults(attempt, protocol, this.index)
  }

  /** The entry as it stands. */
  get entry(): LlmCall {
    return this.attempt.draft[this.list][this.index] as LlmCall
  }

  update(fields: Partial<LlmCall>): void {
    this.attempt.update(this.list, this.index, fields)
  }

  /** Files the last try as failed, because another begins now. */
  retry(inferred: boolean): void {
    const last = this.#last
    if (!last || last.endedAt === null) return
    const { failed_tries, retry_sleep_ms } = this.entry
    const failed = {
      started_at_ms: last.startedAt,
      duration_ms: rounded(last.endedAt - last.startedAt),
      http_status: last.status,
      error: last.failure?.message ?? '',
      inferred,
    }
    this.update({
      retries: failed_tries.length + 1,
      failed_tries: [...failed_tries, failed],
      retry_sleep_ms: rounded(retry_sleep_ms + this.attempt.now() - last.endedAt),
      duration_ms: null,
      error: null,
      error_kind: null,
    })
    for (const at of this.#toolCalls.splice(0)) this.attempt.update('tool_calls', at, { withdrawn: true })
  }

  /** Records a try as far as it has come. `overrides` are the first recording's figures, for a replayed one. */
  report(state: TryState, overrides?: Partial<LlmCall>): void {
    const { reply, startedAt, endedAt, firstContentAt } = state
    const { entry } = this
    const earlier = entry.failed_tries.reduce((total, failed) => total + failed.duration_ms, 0)
    const facts = {
      model: reply?.model ?? null,
      response_id: reply?.response_id ?? null,
      response_blocks: reply?.blocks ?? [],
      text: reply && (reply.blocks.length > 0 || !state.failure) ? reply.text : null,
      stop_reason: reply?.stop_reason ?? null,
      input_tokens: reply?.input_tokens ?? null,
      output_tokens: reply?.output_tokens ?? null,
      cache_read_input_tokens: reply?.cache_read_input_tokens ?? null,
      cache_write_input_tokens: reply?.cache_write_input_tokens ?? null,
      http_status: state.status,
      time_to_first_token_ms: firstContentAt === null ? null : rounded(firstContentAt - startedAt),
      duration_ms: endedAt === null ? null : rounded(earlier + endedAt - startedAt),
      error: state.failure?.message ?? null,
      error_kind: state.failure?.kind ?? null,
      undecoded: state.undecoded,
    }
    const priced = { ...facts, url: entry.url, requested_model: entry.requested_model }
    this.#last = state
    this.update({ ...facts, ...(overrides ?? { cost_usd: priceOf(priced, this.attempt.plan) }) })
    if (!reply) return
    if (this.list === 'llm_calls') this.#noteToolCalls(reply)
    if (reply.response_id !== null && reply.history.length > 0) {
      const messages = [...(entry.request_messages ?? []), ...reply.history]
      this.attempt
        .part(ServerHistories)
        .byId.set(reply.response_id, { system: entry.system, tools: entry.tools, messages })
    }
  }

  #noteToolCalls(reply: DecodedReply): void {
    const { attempt } = this
    for (const [nth, { call_id, name, arguments_raw }] of reply.blocks
      .filter((block) => block.type === 'tool_call')
      .entries()) {
      const asked = { call_id, name, arguments_raw, arguments_parsed: parseArguments(arguments_raw) }
      const at = this.#toolCalls[nth]
      if (at !== undefined) {
        attempt.update('tool_calls', at, asked)
      } else {
        const origin = { arguments_verbatim: true, llm_call: this.index, thread_id: this.entry.thread_id }
        this.#toolCalls.push(attempt.add('tool_calls', blankToolCall({ ...asked, ...origin })))
      }
    }
  }
}
