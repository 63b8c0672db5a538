// One logical model call, whatever carries it. A transport reports each try's progress; this keeps the record.

import type { Actor } from '../attempt/actor.js'
import type { Attempt } from '../attempt/attempt.js'
import type { Scope } from '../attempt/scope.js'
import { rounded } from '../host/node/clock.js'
import { addCosts, type Cost, costFields, costOfReply } from '../prices/price.js'
import { blankLlmCall } from '../record/blank.js'
import type { CallList } from '../record/call-lists.js'
import { sumUsage, usageOf, wasRefused } from '../record/metrics.js'
import type { LlmCall, Usage } from '../record/schema.js'
import { backgroundId } from '../wire/auxiliary/protocol.js'
import { resumedBody } from '../wire/body/events.js'
import type { DecodedReply, DecodedRequest, Protocol } from '../wire/protocol.js'
import { AskedTools } from './asked-tools.js'
import { noteSentResults } from './sent-results.js'
import { ServerHistories } from './server-history.js'
import { claimCall } from './turns.js'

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
  /** The reply's bytes, once it has ended. */
  body?: Buffer
}

/** The calls that a provider goes on with in the background, by the id of their reply. */
class BackgroundCalls {
  readonly byId = new Map<string, ModelCall>()
}

/** A model call's entry in the record. */
export class ModelCall {
  readonly attempt: Attempt
  readonly actor: Actor
  readonly list: CallList
  readonly index: number
  readonly #protocol: Protocol
  readonly #request: DecodedRequest
  readonly #tools: AskedTools | undefined
  #last: (TryState & { cost: Cost | undefined }) | undefined
  #overrides: Partial<LlmCall> | undefined
  /** What the failed tries used. */
  #earlier: { cost: Cost; usage?: Usage } = { cost: { usd: 0 } }

  constructor(scope: Scope, protocol: Protocol, request: DecodedRequest, url: string) {
    const { attempt, actor } = scope
    const { requested_model, settings, temperature, max_tokens, seed, streamed } = request
    this.attempt = attempt
    this.actor = actor
    this.#protocol = protocol
    this.#request = request
    this.list = protocol.auxiliary && actor.kind === 'agent' ? 'auxiliary_calls' : actor.list
    for (const warning of request.warnings ?? []) attempt.warn(warning)
    const entry = blankLlmCall({
      protocol: protocol.name,
      url,
      requested_model,
      settings,
      temperature,
      max_tokens,
      seed,
      streamed,
      ...attempt.part(ServerHistories).whole(protocol, request),
      started_at_ms: attempt.now(),
      thread_id: scope.thread,
      judge: actor.name,
    })
    const freed = this.list === 'llm_calls' ? scope.serving?.withdraw() : undefined
    if (freed !== undefined) attempt.update(this.list, freed, entry)
    this.index = freed ?? attempt.add(this.list, entry)
    if (protocol.opaque && actor.kind === 'agent') {
      const detail =
        `The agent called ${url.split('?')[0]}, which may run a model and is in no protocol that is decoded. ` +
        'Use an endpoint that is, such as Chat Completions or Converse.'
      attempt.addGap({ kind: 'unknown_protocol', detail })
    }
    if (this.list !== 'llm_calls') return
    this.#tools = new AskedTools(attempt, { llm_call: this.index, thread_id: scope.thread })
    noteSentResults(attempt, protocol, this.index)
    claimCall(scope, this.index)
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
    const { usd, reason } = last.cost ?? { usd: 0 }
    const cost = { usd, reason: reason && `a try failed after the provider had begun it, and ${reason}` }
    this.#earlier = { cost: addCosts(this.#earlier.cost, cost), usage: usageOf([this.entry]) }
    this.#tools?.withdraw()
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
      // Until a background reply has been fetched whole, it may hold anything.
      undecoded:
        state.undecoded || (endedAt !== null && !!reply?.pending && (reply.finished || !!entry.settings?.background)),
    }
    const billing = { ...this.#request.billing, ...reply?.billing }
    // A try has no cost while it is open or replayed, or if the provider did no work on it.
    const isPriced = endedAt !== null && !overrides && !wasRefused(facts)
    const { url, requested_model } = entry
    const cost = isPriced ? costOfReply({ ...facts, url, requested_model }, billing, this.attempt.plan) : undefined
    const extra = (billing.extra ?? []).map((one) => ({
      ...one,
      cache_read: one.cacheRead,
      cache_create: one.cacheWrite,
    }))
    const extra_usage = (this.#earlier.usage || extra.length > 0) && sumUsage([this.#earlier.usage, ...extra])
    const total = cost ? addCosts(this.#earlier.cost, cost) : this.#earlier.cost
    const costs = cost || total.usd > 0 || total.reason ? costFields(total) : { cost_usd: null }
    this.#last = { ...state, cost }
    this.#overrides = overrides
    this.update({
      ...facts,
      ...(extra_usage && Object.values(extra_usage).some(Boolean) && { extra_usage }),
      ...(entry.unpriced && { unpriced: null }),
      ...(overrides ?? costs),
    })
    if (!reply) return
    this.#tools?.note(reply.blocks)
    this.attempt.part(ServerHistories).add(this.entry, this.#request, reply)
    if (reply.pending && reply.response_id !== null)
      this.attempt.part(BackgroundCalls).byId.set(reply.response_id, this)
    if (this.#protocol.resumes && endedAt !== null) this.#handOver(this.#protocol.resumes, state)
  }

  /** Gives what this request fetched to the background call that it belongs to. */
  #handOver(protocol: Protocol, { body, status, endedAt }: TryState): void {
    if (!body || status === null || status >= 300) return
    const id = backgroundId(this.entry.url ?? '')
    const call = this.attempt.part(BackgroundCalls).byId.get(id ?? '')
    const last = call ? call.#last : undefined
    if (!call || !last) {
      const isKnown = this.attempt.draft.llm_calls.some(({ response_id }) => response_id === id)
      if (isKnown || this.actor.kind !== 'agent') return
      const detail = `The agent read the reply ${id}, which this case did not ask for. Start the background call inside the case.`
      this.attempt.addGap({ kind: 'unattributed_call', detail })
      return
    }
    if (!last.reply?.pending) return
    const whole = resumedBody(last.body, body)
    const reply = protocol.decodeReply({ status, contentType: null, body: whole })
    if (reply.pending && reply.blocks.length < last.reply.blocks.length) return
    const failure = reply.pending ? last.failure : failureIn(reply)
    call.report(
      { ...last, endedAt, reply, body: whole, failure, undecoded: reply.warnings.length > 0 },
      call.#overrides,
    )
  }
}
