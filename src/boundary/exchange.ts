// One HTTP try of a model call. Each transport (fetch, the AWS SDK's handler, the proxy) drives one of these.

import { findAnswer } from '../answers/sources.js'
import type { Attempt, OpenWork } from '../attempt/attempt.js'
import type { Scope } from '../attempt/scope.js'
import { noteRateLimit } from '../coordinator/client.js'
import { applyEdits, type EditedRequest } from '../edits/apply.js'
import { UserError } from '../errors/user-error.js'
import { nextTurn, rounded } from '../host/node/clock.js'
import type { LlmCall } from '../record/schema.js'
import { messageOf } from '../record/storable.js'
import { addSecretOfHeader, addSecretsOfSettings, withoutCredentials } from '../store/credentials.js'
import { decompress } from '../wire/body/encoding.js'
import type { DecodedReply, Protocol, WireRequest } from '../wire/protocol.js'
import { recognise } from '../wire/protocols.js'
import { countFromHeaders, KEPT_HEADERS } from '../wire/reply-headers.js'
import { type CallFailure, failureIn, ModelCall } from './model-call.js'
import { type HeaderReader, type LocalReply, type ReplyWatcher, refusal } from './site.js'
import type { OfferCheck } from './tool-reach.js'

/** Past this size a reply is passed on without being kept or decoded. */
export const MAX_REPLY_BYTES = 64 * 1024 * 1024

interface FailedTry {
  call: ModelCall
  url: string
  body: string
  /** The agent gave up itself, so only an SDK's retry header can make the next try a retry. */
  cancelled: boolean
}

/** An attempt's failed tries that may yet be retried. */
class FailedTries {
  readonly list: FailedTry[] = []
}

/** Notes that the user's own service, and no provider, answers at this path. Replay then lets such requests through. */
export function noteOwnService(attempt: Attempt, path: string): void {
  if (!attempt.draft.own_services.includes(path)) attempt.add('own_services', path)
}

function describe(error: unknown): string {
  const cause = (error as Error | undefined)?.cause
  return cause ? `${messageOf(error)} (${messageOf(cause)})` : messageOf(error)
}

/** What a try holds until it ends. */
interface OpenTry {
  call: ModelCall
  protocol: Protocol
  request: { url: string; body: string }
  chunks: { bytes: Uint8Array; end: number; at: number }[]
}

/** One try. Call `admit`; unless it answers, send the request, then call `respond`, `chunk` and one of the endings. */
export class Exchange implements OpenWork, ReplyWatcher {
  onStop: ((reason: Error) => void) | undefined
  /** Whether the reply has outgrown `MAX_REPLY_BYTES`. */
  oversized = false
  timedOut = false
  /** If the plan's edits changed the request, the transport must send this in its place, with a new content length. */
  edited: EditedRequest | undefined

  /** Undefined once it has ended. HTTP clients keep their listeners until a full collection, and so would keep this. */
  #open: OpenTry | undefined
  readonly #startedAt: number
  #status: number | null = null
  #contentType: string | null = null
  #headers: Record<string, string> | undefined
  #encoding: string | null | undefined
  #bytes = 0
  #flushed = 0

  /** Starts recording a request; undefined if it is not a model call. */
  static begin(scope: Scope, given: WireRequest): Exchange | undefined {
    const edited = scope.actor.kind === 'agent' ? applyEdits(given, scope.attempt.plan.requestEdits) : undefined
    const sent = edited
      ? { ...given, ...edited, headers: new Map([...given.headers, ...Object.entries(edited.headers)]) }
      : given
    const known = recognise(sent)
    if (!known) return undefined
    const { url, headers } = sent
    const body = typeof sent.body === 'string' ? sent.body : Buffer.from(sent.body).toString('latin1')
    let confirmed = false
    for (const [name, value] of headers) {
      addSecretOfHeader(name, value)
      // Zero proves nothing: LangChain sends it on every try.
      if (name === 'x-stainless-retry-count') confirmed ||= Number(value) > 0
      else if (name === 'amz-sdk-request') confirmed ||= !/attempt=1\b/.test(value)
    }
    addSecretsOfSettings([known.request.settings, known.request.tools])
    const request = { url: withoutCredentials(url), body }
    const failed = scope.attempt.part(FailedTries).list
    const at = failed.findIndex(
      (one) =>
        one.url === request.url && one.body === body && one.call.entry.error !== null && (confirmed || !one.cancelled),
    )
    const retried = at === -1 ? undefined : failed.splice(at, 1)[0]?.call
    retried?.retry(!confirmed)
    const call =
      retried ?? scope.attempt.together(() => new ModelCall(scope, known.protocol, known.request, request.url))
    if (!retried && call.list === 'llm_calls') scope.command?.calls.push(call.index)
    const own = edited && recognise(given)?.request.requested_model
    if (own && own !== known.request.requested_model)
      call.attempt.update(call.list, call.index, { replaced_model: own })
    return Object.assign(new Exchange({ call, protocol: known.protocol, request, chunks: [] }, retried !== undefined), {
      edited,
    })
  }

  private constructor(open: OpenTry, isRetry: boolean) {
    const { call } = open
    this.#open = open
    this.#startedAt = isRetry ? call.attempt.now() : (call.entry.started_at_ms ?? 0)
    call.attempt.open.add(this)
  }

  /** Asks the attempt's sources. It gives a stored reply or a refusal, or undefined if the request is to go out. */
  async admit(check?: OfferCheck): Promise<LocalReply | undefined> {
    const { call } = this.#open as OpenTry
    const { attempt, actor } = call
    const unsafe = check && (await check(call.entry))
    // The case may have ended during the check.
    if (!this.#open) return refusal(call.entry.error ?? '')
    const answer = unsafe
      ? ({ from: 'refusal', reason: unsafe.reason } as const)
      : findAnswer(attempt.plan.answers.models[actor.kind], call)
    if (answer.from === 'live') return undefined
    if (answer.from === 'refusal') {
      attempt.addFault(new UserError(answer.reason), actor)
      this.#settle({ kind: 'refusal', message: answer.reason })
      return refusal(answer.reason)
    }
    // Calls that the agent makes side by side all start before the first moves the timeline on.
    await nextTurn()
    const { cost_usd, unpriced, extra_usage, duration_ms, time_to_first_token_ms } = answer.call
    const { status, content_type, body } = answer.reply
    const headers: Record<string, string> = {
      ...answer.reply.headers,
      ...(content_type && { 'content-type': content_type }),
    }
    attempt.skipTo(this.#startedAt + (duration_ms ?? 0))
    this.respond(status, (name) => headers[name])
    this.chunk(body)
    this.#settle(null, {
      replayed: true,
      cost_usd,
      duration_ms,
      time_to_first_token_ms,
      ...(unpriced && { unpriced }),
      ...(extra_usage && { extra_usage }),
    })
    return { status, headers, body }
  }

  /**
   * Takes the call back, since the server that it went to turns out to call a model itself. It gives the call's place
   * in the record, which that inner call then takes; undefined if it is too late.
   */
  withdraw(): number | undefined {
    if (!this.#open) return undefined
    const { call, request } = this.#open
    const { attempt, list, index, entry } = call
    if (list !== 'llm_calls' || entry.response_blocks.length > 0) return undefined
    this.#open = undefined
    attempt.open.delete(this)
    noteOwnService(attempt, new URL(request.url).pathname)
    return index
  }

  respond(status: number, header: HeaderReader, encoding?: string | null): void {
    this.#encoding = encoding
    this.#status = status
    this.#contentType = header('content-type') ?? null
    for (const name of KEPT_HEADERS) {
      const value = header(name)
      if (!value) continue
      const url = URL.parse(value)
      this.#headers = { ...this.#headers, [name]: url ? withoutCredentials(url) : value }
    }
    if (status === 429) noteRateLimit(header)
  }

  chunk(bytes: Uint8Array): void {
    this.#bytes += bytes.length
    this.oversized ||= this.#bytes > MAX_REPLY_BYTES
    if (!this.oversized) this.#open?.chunks.push({ bytes, end: this.#bytes, at: this.#open.call.attempt.now() })
  }

  /** The body ended. */
  end(): void {
    this.#settle(null)
  }

  /** The connection failed. */
  fail(error: unknown): void {
    this.#settle({ kind: 'connection', message: describe(error) })
  }

  /** The caller aborted the request or closed the stream. Some SDKs close a stream that ended well. */
  cancel(): void {
    const what = this.timedOut ? "Timed out: the caller's time limit passed" : 'Cancelled by the caller'
    const message = `${what} before the reply ${this.#status === null ? 'began' : 'ended'}.`
    this.#settle({ kind: this.timedOut ? 'timeout' : 'cancelled', message })
  }

  flush(): void {
    const open = this.#open
    if (!open || open.chunks.length === this.#flushed) return
    this.#flushed = open.chunks.length
    const { reply, firstContentAt } = this.#decode(open)
    const state = { startedAt: this.#startedAt, endedAt: null, status: this.#status, failure: null, undecoded: false }
    open.call.report({ ...state, reply, firstContentAt })
  }

  stop(reason?: Error): void {
    this.#settle(
      reason
        ? { kind: 'stopped', message: `Aborted: ${reason.message.split('\n')[0]}` }
        : { kind: 'cancelled', message: 'Cancelled by the caller: the case ended before the reply did.' },
    )
    if (reason) this.onStop?.(reason)
  }

  #decode({ protocol, chunks }: OpenTry): {
    body: Buffer
    reply: DecodedReply | undefined
    firstContentAt: number | null
  } {
    const sent = Buffer.concat(chunks.map((chunk) => chunk.bytes))
    // What cannot be decompressed goes to the decoder as it is, which says that it cannot read it.
    const body = (this.#encoding && sent.length > 0 && decompress(sent, this.#encoding, MAX_REPLY_BYTES)) || sent
    const status = this.#status
    const reply =
      status === null || this.oversized
        ? undefined
        : protocol.decodeReply({ status, contentType: this.#contentType, body })
    if (reply && this.#headers) countFromHeaders(reply, this.#headers)
    // In a compressed stream the place is known only by proportion.
    const first = ((reply?.first_content_at ?? Number.POSITIVE_INFINITY) * sent.length) / body.length
    return { body, reply, firstContentAt: chunks.find((chunk) => chunk.end >= first)?.at ?? null }
  }

  #settle(interruption: CallFailure | null, replayed?: Partial<LlmCall>): void {
    const open = this.#open
    if (!open) return
    this.#open = undefined
    const { call, protocol, request } = open
    const { attempt } = call
    const status = this.#status
    const endedAt = attempt.now()
    attempt.open.delete(this)
    try {
      const { body, reply, firstContentAt } = this.#decode(open)
      if (reply && protocol.auxiliary && !interruption) reply.finished = true
      const warnings = this.oversized
        ? [`it is over the limit of ${MAX_REPLY_BYTES / 2 ** 20} MB`]
        : (reply?.warnings ?? [])
      // A whole body that we cannot read is our failure, not the provider's.
      const unreadable = this.oversized || (warnings.length > 0 && reply?.blocks.length === 0 && reply.model === null)
      const failure = unreadable && !reply?.error ? interruption : failureIn(reply, interruption)
      for (const warning of warnings) attempt.warn(`Model call ${call.index + 1} was not fully decoded: ${warning}`)
      if (status !== null)
        attempt.keepReply({
          list: call.list,
          call: call.index,
          status,
          content_type: this.#contentType,
          headers: this.#headers,
          body,
        })
      const undecoded = warnings.length > 0
      const state = { startedAt: this.#startedAt, endedAt, firstContentAt, status, reply, failure, undecoded, body }
      attempt.together(() => call.report(state, replayed))
      const mayPass = status === null || status < 300 || status >= 500 || [408, 409, 429].includes(status)
      if (failure && failure.kind !== 'refusal' && mayPass)
        attempt.part(FailedTries).list.push({ call, ...request, cancelled: failure.kind === 'cancelled' })
    } catch (error) {
      // Whatever goes wrong here, the agent's call goes on.
      attempt.warn(`Model call ${call.index + 1} could not be recorded: ${messageOf(error)}`)
      call.update({ undecoded: true, http_status: status, duration_ms: rounded(endedAt - this.#startedAt) })
    }
  }
}
