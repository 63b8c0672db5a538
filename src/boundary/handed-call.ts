// `recordModelCall`: a call that the agent hands over after the fact.

import type { Scope } from '../attempt/scope.js'
import { parseArguments } from '../json/raw.js'
import type { DescribedCall, WireCall } from '../marks/bridge.js'
import { costFields, costOfReply } from '../prices/price.js'
import { blankLlmCall, blankToolCall } from '../record/blank.js'
import { wasRefused } from '../record/metrics.js'
import type { Block } from '../record/schema.js'
import { toStorable } from '../record/storable.js'
import { withoutCredentials } from '../store/credentials.js'
import { asText } from '../text/format.js'
import { PROTOCOLS, recognise } from '../wire/protocols.js'
import { failureIn, ModelCall } from './model-call.js'
import { noteSentResults } from './sent-results.js'

function addWireCall(scope: Scope, given: WireCall): void {
  const { attempt } = scope
  const url = new URL(given.url, 'http://unknown')
  const known = recognise({ method: 'POST', url, headers: [], body: asText(given.request) })
  if (!known || known.protocol.opaque) {
    attempt.warn(`recordModelCall: the request to ${url.pathname} is in no known protocol. Describe the call instead.`)
    return
  }
  const call = new ModelCall(scope, known.protocol, known.request, withoutCredentials(url))
  const status = given.status ?? 200
  const body = Buffer.from(given.response instanceof Uint8Array ? given.response : asText(given.response))
  const reply = known.protocol.decodeReply({ status, contentType: null, body })
  reply.finished ||= known.protocol.auxiliary === true
  const endedAt = attempt.now()
  const startedAt = endedAt - (given.durationMs ?? 0)
  for (const warning of reply.warnings) attempt.warn(`Model call ${call.index + 1} was not fully decoded: ${warning}`)
  attempt.keepReply({ list: call.list, call: call.index, status, content_type: null, body })
  call.report({
    startedAt,
    endedAt,
    firstContentAt: null,
    status,
    reply,
    failure: failureIn(reply),
    undecoded: reply.warnings.length > 0,
  })
  call.update({ started_at_ms: startedAt, duration_ms: given.durationMs ?? 0 })
}

function addDescribedCall({ attempt, thread, actor }: Scope, given: DescribedCall): void {
  const stored = (value: unknown): unknown => (value === undefined ? null : attempt.shared.intern(toStorable(value)))
  const toolCalls = (given.toolCalls ?? []).map((call) => ({
    call_id: call.id ?? null,
    name: call.name,
    arguments_raw: typeof call.arguments === 'string' ? call.arguments : asText(toStorable(call.arguments)),
  }))
  const text: Block[] = given.text === undefined ? [] : [{ type: 'text', text: given.text }]
  const call = blankLlmCall({
    model: given.model ?? null,
    requested_model: given.requestedModel ?? null,
    system: stored(given.system),
    tools: stored(given.tools),
    temperature: given.temperature ?? null,
    request_messages: given.messages?.map(stored) ?? null,
    response_blocks: [...text, ...toolCalls.map((asked): Block => ({ type: 'tool_call', ...asked }))],
    text: given.text ?? null,
    stop_reason: given.stopReason ?? null,
    input_tokens: given.usage?.input ?? null,
    output_tokens: given.usage?.output ?? null,
    cache_read_input_tokens: given.usage?.cacheRead ?? null,
    cache_write_input_tokens: given.usage?.cacheWrite ?? null,
    started_at_ms: attempt.now() - (given.durationMs ?? 0),
    duration_ms: given.durationMs ?? null,
    time_to_first_token_ms: given.timeToFirstTokenMs ?? null,
    error: given.error ?? null,
    error_kind: given.error === undefined ? null : 'provider',
    thread_id: thread,
    judge: actor.name,
  })
  if (given.costUsd !== undefined) call.cost_usd = given.costUsd
  else if (!wasRefused(call)) Object.assign(call, costFields(costOfReply(call, {}, attempt.plan)))
  const llm_call = attempt.add(actor.list, call)
  if (actor.kind !== 'agent') return
  // The messages may be in any provider's shape.
  for (const protocol of PROTOCOLS) noteSentResults(attempt, protocol, llm_call)
  for (const [nth, asked] of toolCalls.entries()) {
    const arguments_verbatim = typeof given.toolCalls?.[nth]?.arguments === 'string'
    const arguments_parsed = parseArguments(asked.arguments_raw)
    attempt.add(
      'tool_calls',
      blankToolCall({ ...asked, arguments_verbatim, arguments_parsed, llm_call, thread_id: thread }),
    )
  }
}

/** Adds a call that the agent handed over. */
export function addHandedCall(scope: Scope, call: DescribedCall | WireCall): void {
  if ('response' in call) addWireCall(scope, call)
  else addDescribedCall(scope, call)
}
