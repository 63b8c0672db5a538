import { sha256 } from '../../json/hash.js'
import { sumKnown } from '../../record/metrics.js'
import type { LlmCall, RunRecord, ToolCall } from '../../record/schema.js'
import { asText } from '../../text/format.js'
import type { Fields } from '../../wire/fields.js'
import { epochMs } from '../fields.js'
import { LLM_FIELDS, OWN_FIELDS, pickFields, RECORD_FIELDS, THREAD_FIELDS, TOOL_FIELDS } from './own-fields.js'
import { inputMessages, outputMessages, systemInstructions } from './write-content.js'

type SpanAttributes = Record<string, string | number | boolean | string[] | null>

/** A span before it has ids and clock times. `key` and `parent` name spans within the record. */
interface DraftSpan {
  key: string
  parent: string | null
  operation: 'invoke_agent' | 'chat' | 'execute_tool'
  subject: string | null
  timed: { started_at_ms: number | null; duration_ms: number | null }
  error: string | null
  values: SpanAttributes
  own: Fields
}

const [INTERNAL, CLIENT] = [1, 3]
const DOUBLES = new Set(['gen_ai.request.temperature', 'gen_ai.response.time_to_first_chunk'])

/** The conventions ask for the best guess at a provider, and a compatible API counts as the one it copies. */
const PROVIDERS: [RegExp, string][] = [
  [/bedrock|converse/, 'aws.bedrock'],
  [/anthropic|claude/, 'anthropic'],
  [/gemini|google/, 'gcp.gemini'],
  [/ollama/, 'ollama'],
  [/openai|gpt/, 'openai'],
]

function typed(key: string, value: NonNullable<SpanAttributes[string]>): Fields {
  if (typeof value === 'string') return { stringValue: value }
  if (typeof value === 'boolean') return { boolValue: value }
  if (Array.isArray(value)) return { arrayValue: { values: value.map((one) => ({ stringValue: one })) } }
  return Number.isSafeInteger(value) && !DOUBLES.has(key) ? { intValue: String(value) } : { doubleValue: value }
}

function attributes(values: SpanAttributes): Fields[] {
  return Object.entries(values).flatMap(([key, value]) => (value === null ? [] : { key, value: typed(key, value) }))
}

function modelValues(call: LlmCall): SpanAttributes {
  const { input_tokens: input, cache_read_input_tokens: read, cache_write_input_tokens: written } = call
  const provider = [call.protocol, call.model ?? call.requested_model]
    .map((hint) => PROVIDERS.find(([pattern]) => pattern.test(hint ?? ''))?.[1])
    .find(Boolean)
  return {
    'gen_ai.provider.name': provider ?? 'unknown',
    'gen_ai.request.model': call.requested_model,
    'gen_ai.request.temperature': call.temperature,
    'gen_ai.request.max_tokens': call.max_tokens,
    'gen_ai.request.seed': call.seed,
    'gen_ai.request.stream': call.streamed,
    'gen_ai.response.model': call.model,
    'gen_ai.response.id': call.response_id,
    'gen_ai.response.finish_reasons': call.stop_reason === null ? null : [call.stop_reason],
    'gen_ai.response.time_to_first_chunk': call.time_to_first_token_ms && call.time_to_first_token_ms / 1000,
    // The conventions count cached tokens in the input.
    'gen_ai.usage.input_tokens': input === null ? null : sumKnown([input, read, written]),
    'gen_ai.usage.output_tokens': call.output_tokens,
    'gen_ai.usage.cache_read.input_tokens': read,
    'gen_ai.usage.cache_creation.input_tokens': written,
    'gen_ai.system_instructions': systemInstructions(call),
    'gen_ai.tool.definitions': call.tools ? JSON.stringify(call.tools) : null,
    'gen_ai.input.messages': inputMessages(call),
    'gen_ai.output.messages': outputMessages(call),
  }
}

function toolValues(call: ToolCall): SpanAttributes {
  return {
    'gen_ai.tool.name': call.name,
    'gen_ai.tool.call.id': call.call_id,
    'gen_ai.tool.call.arguments': call.arguments_raw,
    'gen_ai.tool.call.result': call.result_raw === null ? null : asText(call.result_raw),
  }
}

function draftsOf(record: RunRecord): DraftSpan[] {
  const threads = new Set(record.threads.map((thread) => thread.id))
  const within = (thread: string | null): string =>
    thread !== null && threads.has(thread) ? `thread ${thread}` : 'root'
  const starters = new Map(record.tool_calls.map((call, index) => [call.call_id, `tool ${index}`]))
  const evidence = record.evidence.filter((kind) => kind !== 'exit_code' && kind !== 'files')
  return [
    {
      key: 'root',
      parent: null,
      operation: 'invoke_agent',
      subject: record.agent ?? record.case_id,
      timed: { started_at_ms: 0, duration_ms: record.wall_clock_ms },
      error: record.error?.message ?? (['passed', 'skipped', 'running'].includes(record.status) ? null : record.status),
      values: {
        'gen_ai.agent.name': record.agent,
        'gen_ai.agent.version': record.agent_version,
        'test.case.name': record.case_id,
      },
      own: pickFields({ ...record, evidence }, RECORD_FIELDS),
    },
    ...record.threads.map(
      (thread, index): DraftSpan => ({
        key: `thread ${thread.id}`,
        parent: starters.get(thread.id) ?? within(thread.parent_id),
        operation: 'invoke_agent',
        subject: thread.label,
        timed: thread,
        error: null,
        values: { 'gen_ai.agent.name': thread.label },
        own: { index, ...pickFields(thread, THREAD_FIELDS) },
      }),
    ),
    ...record.llm_calls.map(
      (call, index): DraftSpan => ({
        key: `model ${index}`,
        parent: within(call.thread_id),
        operation: 'chat',
        subject: call.requested_model ?? call.model,
        timed: { ...call, duration_ms: call.duration_ms && call.duration_ms + call.retry_sleep_ms },
        error: call.error,
        values: modelValues(call),
        own: { index, ...pickFields(call, LLM_FIELDS) },
      }),
    ),
    ...record.tool_calls.map(
      (call, index): DraftSpan => ({
        key: `tool ${index}`,
        parent: within(call.thread_id),
        operation: 'execute_tool',
        subject: call.name,
        timed: call,
        error: call.error,
        values: toolValues(call),
        own: { index, ...pickFields(call, TOOL_FIELDS) },
      }),
    ),
  ]
}

/**
 * A record as one trace in OTLP/JSON, by the GenAI conventions. Its ids follow from the record, so exporting twice
 * gives the same trace. What has no time gets a span of no length, and a record without a date begins now.
 */
export function toOtlp(record: RunRecord): { resourceSpans: Fields[] } {
  const { suite_run_id, case_id, trial, attempt, started_at } = record
  const traceId = sha256(JSON.stringify([suite_run_id, case_id, trial, attempt, started_at])).slice(0, 32)
  const spanId = (key: string): string => sha256(traceId + key).slice(0, 16)
  const origin = BigInt(Math.max(0, epochMs(started_at) ?? Date.now())) * 1_000_000n
  const nanos = (ms: number | null): bigint => BigInt(Math.round(Math.max(0, ms ?? 0) * 1e6))
  const spans = draftsOf(record).map(({ key, parent, operation, subject, timed, error, values, own }) => ({
    traceId,
    spanId: spanId(key),
    ...(parent !== null && { parentSpanId: spanId(parent) }),
    name: subject ? `${operation} ${subject}` : operation,
    kind: operation === 'chat' ? CLIENT : INTERNAL,
    startTimeUnixNano: String(origin + nanos(timed.started_at_ms)),
    endTimeUnixNano: String(origin + nanos(timed.started_at_ms) + nanos(timed.duration_ms)),
    attributes: attributes({
      'gen_ai.operation.name': operation,
      ...values,
      'error.type': error === null ? null : '_OTHER',
      [OWN_FIELDS]: JSON.stringify(own),
    }),
    status: error === null ? {} : { code: 2, message: error },
  }))
  const resource = { attributes: attributes({ 'service.name': record.agent ?? 'vitest-runrecord' }) }
  return { resourceSpans: [{ resource, scopeSpans: [{ scope: { name: 'vitest-runrecord' }, spans }] }] }
}
