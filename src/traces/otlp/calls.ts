import { isObject } from '../../json/raw.js'
import { blankLlmCall, blankToolCall } from '../../record/blank.js'
import type { LlmCall, ToolCall } from '../../record/schema.js'
import { asText } from '../../text/format.js'
import { asFields, asList } from '../../wire/fields.js'
import { argumentsFrom, num, objects, str, textOfBlocks, tokensWithin } from '../fields.js'
import { claimRequest, requestsOf, type TracedRequest, unansweredCall } from '../requests.js'
import { decoded, messagesOf, replyOf, toolsOf } from './content.js'
import { attribute, elapsed, type Span } from './spans.js'
import { callIdOf, type Node } from './tree.js'

/** A span with what its wrapper knows besides: often only one of two instrumentations records content. */
function filled({ span, owner, kind }: Node): Span {
  if (owner?.kind !== kind || span.error) return span
  // A wrapper's reply and usage belong to an inner call only if no other inner call succeeded.
  const isSame =
    kind === 'model'
      ? !owner.owned.some((one) => one.kind === kind && one.span !== span && !one.span.error)
      : callIdOf(span) !== null && callIdOf(span) === callIdOf(owner.span)
  return isSame ? { ...span, attributes: new Map([...owner.span.attributes, ...span.attributes]) } : span
}

function tokensOf(span: Span): Partial<LlmCall> {
  const count = (usage: string[], ...others: string[]): number | null =>
    num(attribute(span, ...usage.map((key) => `gen_ai.usage.${key}`), ...others))
  const input = count(
    ['input_tokens', 'prompt_tokens'],
    'llm.token_count.prompt',
    'ai.usage.inputTokens',
    'ai.usage.promptTokens',
  )
  const output = count(
    ['output_tokens', 'completion_tokens'],
    'llm.token_count.completion',
    'ai.usage.outputTokens',
    'ai.usage.completionTokens',
  )
  const read = count(
    [
      'cache_read.input_tokens',
      'cache_read_input_tokens',
      'cached_input_tokens',
      'input_tokens.cached',
      'details.cache_read_tokens',
    ],
    'llm.token_count.prompt_details.cache_read',
    'ai.usage.inputTokenDetails.cacheReadTokens',
    'ai.usage.cachedInputTokens',
  )
  const written = count(
    [
      'cache_write.input_tokens',
      'cache_creation.input_tokens',
      'cache_write_input_tokens',
      'cache_creation_input_tokens',
      'input_tokens.cache_write',
      'details.cache_write_tokens',
    ],
    'llm.token_count.prompt_details.cache_write',
    'ai.usage.inputTokenDetails.cacheWriteTokens',
  )
  // Some writers pass on Anthropic's input count, which has no cached tokens. The total or Anthropic's own usage tells.
  const total = count(['total_tokens'], 'llm.usage.total_tokens', 'llm.token_count.total', 'ai.usage.totalTokens')
  const own = asFields(asFields(asFields(decoded(attribute(span, 'ai.response.providerMetadata'))).anthropic).usage)
  const isApart = total === (input ?? 0) + (output ?? 0) + (read ?? 0) + (written ?? 0) || own.input_tokens === input
  // Others pass on Gemini's output count, which has no reasoning.
  const reasoning = count(
    ['reasoning.output_tokens', 'reasoning_tokens'],
    'llm.token_count.completion_details.reasoning',
    'ai.usage.reasoningTokens',
  )
  const lacksReasoning = output !== null && reasoning && total === (input ?? 0) + output + reasoning
  return {
    ...tokensWithin(
      input,
      lacksReasoning ? output + reasoning : output,
      read ?? num(own.cache_read_input_tokens),
      written ?? num(own.cache_creation_input_tokens),
    ),
    ...(isApart && { input_tokens: input }),
    cost_usd: count(['cost'], 'llm.cost.total'),
  }
}

/** The host decides the price: a model costs less at some, and nothing on the user's own machine. */
function urlOf(span: Span): string | null {
  const [host, port] = [str(attribute(span, 'server.address')), num(attribute(span, 'server.port')) ?? 443]
  if (host === null || !/^[\w.-]+$/.test(host)) return null
  return port === 443 ? `https://${host}/` : `http://${host}:${port}/`
}

/** A model span as a call. Its `text` is null if the span carries no reply. */
export function llmCallOf(node: Node, origin: bigint | null): LlmCall {
  const span = filled(node)
  const get = (...keys: string[]): unknown => attribute(span, ...keys)
  const [blocks, messages] = [replyOf(span), messagesOf(span)]
  const parameters = decoded(get('llm.invocation_parameters'))
  const setting = (name: string): number | null => num(get(`gen_ai.request.${name}`) ?? asFields(parameters)[name])
  const reasons = decoded(
    get(
      'gen_ai.response.finish_reasons',
      'gen_ai.completion.0.finish_reason',
      'llm.finish_reason',
      'ai.response.finishReason',
    ),
  )
  const system = objects(messages).find(({ role }) => role === 'system')
  const streamed = get('gen_ai.request.stream', 'llm.is_streaming') ?? str(get('ai.operationId'))?.endsWith('.doStream')
  const firstChunk = num(get('gen_ai.response.time_to_first_chunk'))
  return blankLlmCall({
    protocol: 'otlp',
    url: urlOf(span),
    model: str(
      get('gen_ai.response.model', 'ai.response.model', 'llm.model_name', 'gen_ai.request.model', 'ai.model.id'),
    ),
    requested_model: str(get('gen_ai.request.model', 'ai.model.id') ?? asFields(parameters).model),
    response_id: str(get('gen_ai.response.id', 'ai.response.id')),
    system: decoded(get('gen_ai.system_instructions')) ?? system?.content ?? system?.parts ?? null,
    tools: toolsOf(span),
    settings: isObject(parameters) ? parameters : null,
    temperature: setting('temperature'),
    max_tokens: setting('max_tokens'),
    seed: setting('seed'),
    request_messages: messages,
    response_blocks: blocks ?? [],
    text: blocks && textOfBlocks(blocks),
    stop_reason: str(reasons) ?? str(asList(reasons)[0]),
    ...tokensOf(span),
    streamed: typeof streamed === 'boolean' ? streamed : null,
    started_at_ms: elapsed(origin, span.start),
    time_to_first_token_ms: firstChunk === null ? num(get('ai.response.msToFirstChunk')) : firstChunk * 1000,
    duration_ms: elapsed(span.start, span.end),
    error: span.error?.message ?? null,
    thread_id: node.thread?.span.spanId ?? null,
  })
}

/** The name of the tool that a tool span ran. */
export function toolName(span: Span): string {
  const named = attribute(span, 'gen_ai.tool.name', 'ai.toolCall.name', 'tool.name', 'traceloop.entity.name')
  return str(named) ?? span.name.replace(/^execute_tool /, '')
}

/**
 * The calls of tool spans, each joined to the reply that asked for it, and the calls that were `requested` and have
 * no span, as when a tool was refused or ran in the client. Both arguments are in start order.
 */
export function toolCallsOf(
  tools: readonly Node[],
  llmCalls: readonly LlmCall[],
  origin: bigint | null,
): { executed: ToolCall[]; requested: ToolCall[] } {
  const open: TracedRequest[] = []
  let next = 0
  const executed = tools.map((node) => {
    const span = filled(node)
    const startedAt = elapsed(origin, span.start)
    for (let call = llmCalls[next]; call && (call.started_at_ms ?? 0) <= (startedAt ?? 0); call = llmCalls[++next]) {
      // Starts are often whole milliseconds, so the next model call can seem to start with a quick tool.
      if (call.started_at_ms === startedAt && open.some(({ name }) => name === toolName(span))) break
      for (const request of requestsOf(call, next)) open.push(request)
    }
    const args = attribute(
      span,
      'gen_ai.tool.call.arguments',
      'ai.toolCall.args',
      'ai.toolCall.input',
      'input.value',
      'gcp.vertex.agent.tool_call_args',
      'traceloop.entity.input',
      'tool_arguments',
    )
    const result = attribute(
      span,
      'gen_ai.tool.call.result',
      'ai.toolCall.result',
      'ai.toolCall.output',
      'output.value',
      'gcp.vertex.agent.tool_response',
      'traceloop.entity.output',
      'tool_response',
    )
    const ran = { call_id: callIdOf(span), name: toolName(span), thread_id: node.thread?.span.spanId ?? null }
    const raw = args === null ? null : asText(args)
    const request = claimRequest(open, { ...ran, raw })
    return blankToolCall({
      ...ran,
      call_id: ran.call_id ?? request?.call_id ?? null,
      // A tool span's arguments may have been through the framework's validation, so the reply's come first.
      ...argumentsFrom(request?.arguments_raw || (raw ?? request?.arguments_raw ?? null)),
      result_raw: attribute(span, 'output.mime_type') === 'text/plain' ? result : decoded(result),
      completed: span.end !== null,
      answered_by: 'handler',
      error: span.error?.message ?? null,
      started_at_ms: startedAt,
      duration_ms: elapsed(span.start, span.end),
      llm_call: request?.llm_call ?? null,
    })
  })
  const requested = [...open, ...llmCalls.slice(next).flatMap((call, at) => requestsOf(call, next + at))].map(
    unansweredCall,
  )
  return { executed, requested }
}
