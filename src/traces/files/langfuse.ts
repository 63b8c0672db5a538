// Langfuse's observations are spans, most of them made from OpenTelemetry's. So they are turned back into spans of
// the GenAI conventions, and read as those are.
import { UserError } from '../../errors/user-error.js'
import { isObject } from '../../json/raw.js'
import { sumKnown } from '../../record/metrics.js'
import type { Block, RunRecord } from '../../record/schema.js'
import { asText, oneLine } from '../../text/format.js'
import { asFields, asList, type Fields } from '../../wire/fields.js'
import { epochMs, id, num, objects, str } from '../fields.js'
import type { TraceFormat, TracePart, TraceReader } from '../format.js'
import { incomplete } from '../gaps.js'
import { decoded } from '../otlp/content.js'
import { recordOfSpans } from '../otlp/read.js'
import type { Span } from '../otlp/spans.js'
import { turnsOf } from '../turns.js'
import { isResponsesItem, messageBlocks } from './message-blocks.js'

const NAME = 'langfuse'
const OPERATIONS: Fields = { GENERATION: 'chat', TOOL: 'execute_tool', AGENT: 'invoke_agent' }

/** Exports to blob storage have snake_case keys. */
const camelCased = (row: Fields): Fields =>
  Object.fromEntries(
    Object.entries(row).map(([key, value]) => [key.replace(/_(.)/g, (_, next) => next.toUpperCase()), value]),
  )

const isObservation = (row: Fields): boolean =>
  typeof row.type === 'string' &&
  /^[A-Z]+$/.test(row.type) &&
  !!(row.traceId ?? row.trace_id) &&
  !!(row.startTime ?? row.start_time)

/** Content may be JSON text, encoded once or twice. Text that only looks like a number stays text. */
function unwrapped(value: unknown): unknown {
  const inner = typeof value === 'string' && /^\s*["[{]/.test(value) ? decoded(value) : value
  return inner === value ? value : unwrapped(inner)
}

/** LangChain keeps a message's fields under `kwargs`, and Semantic Kernel in an event's body. */
const plainMessage = (value: Fields): Fields =>
  asFields(value.lc ? value.kwargs : (unwrapped(value['gen_ai.event.content']) ?? value))

/** Langfuse's handler for LangChain gives a result its tool's name as the role, and adds each tool offered as a message. */
function withToolRoles(messages: unknown[]): unknown[] {
  const called = new Set(
    objects(messages).flatMap((one) => messageBlocks(one).map((block) => block.type === 'tool_call' && block.name)),
  )
  return messages.flatMap((one) => {
    const { role, content } = asFields(one)
    if (role === 'tool' && asFields(content).type === 'function') return []
    return [called.has(String(role)) && role !== 'user' ? { ...asFields(one), role: 'tool' } : one]
  })
}

/**
 * Text that stands for a reply and is not one: an export's empty column, what an SDK leaves of a long or masked
 * output, and a message that was cut or that Python printed.
 */
const NO_REPLY =
  /^$|^<(?:truncated due to|fully masked)|^redacted-by-litellm$|^(?:[[{]|\w+[(=]).*(?:tool_?calls|tool_use|function_?call)/is

/** The blocks of a generation's output; null if it is in no shape that we know. */
function outputBlocks(output: unknown): Block[] | null {
  if (typeof output === 'string') return [{ type: 'text', text: output }]
  if (Array.isArray(output)) {
    const all = output.map((one) =>
      isObject(one) &&
      (one.toolName || /^(?:text|\w*tool[-_](?:use|call|result)|function|\w*thinking)$/.test(str(one.type) ?? '')) &&
      !isResponsesItem(one)
        ? messageBlocks({ content: [one] })
        : outputBlocks(one),
    )
    return all.includes(null) ? null : all.flatMap((blocks) => blocks ?? [])
  }
  if (!isObject(output)) return null
  const message = plainMessage(output)
  if (isResponsesItem(message)) return messageBlocks(message)
  const [choice] = asList(message.choices ?? message.candidates ?? message.generations).flat()
  const inner =
    choice ?? message.message ?? message.output ?? (asFields(message.content).parts ? message.content : undefined)
  if (inner) return outputBlocks(inner)
  if (['content', 'parts', 'tool_calls', 'toolCalls', 'function_call'].some((key) => key in message))
    return Object.keys(message).some((key) => key.startsWith('tool_calls.'))
      ? null
      : messageBlocks({ content: message.text, ...message, tool_calls: unwrapped(message.tool_calls) })
  return typeof (message.completion ?? message.text) === 'string'
    ? outputBlocks(message.completion ?? message.text)
    : null
}

function inputMessages(input: unknown): unknown[] | null {
  if (typeof input === 'string') return [{ role: 'user', content: input }]
  if (Array.isArray(input))
    return withToolRoles(
      input
        .flat()
        .map((one) => unwrapped(one))
        .map((one) => (isObject(one) ? plainMessage(one) : one)),
    )
  const { role, messages, contents, prompt, input: inner } = asFields(input)
  if (role) return [input]
  const found = messages ?? contents ?? prompt ?? inner
  return found ? inputMessages(found) : null
}

function partOf(block: Block): Fields {
  if (block.type === 'tool_call')
    return { type: 'tool_call', id: block.call_id, name: block.name, arguments: block.arguments_raw }
  if (block.type === 'server_tool') return { type: 'server_tool_call', name: block.name, server_tool_call: block.raw }
  return block.type === 'other' ? { type: 'other', raw: block.raw } : { type: block.type, content: block.text }
}

/** Langfuse counts each token under one key, so a kind's keys add up, unless the total shows that they overlap. */
function usageAttributes(row: Fields): Fields {
  const details = asFields(unwrapped(row.usageDetails))
  const usage =
    Object.keys(details).length > 0
      ? details
      : {
          input: row.promptTokens ?? row.inputUsage,
          output: row.completionTokens ?? row.outputUsage,
          ...asFields(row.usage),
        }
  const sum = (keys: RegExp): number | null =>
    sumKnown(Object.entries(usage).map(([key, count]) => (keys.test(key) ? num(count) : null)))
  const [read, written] = [sum(/cache.?read|cached/), sum(/cache.?(?:creation|write)/)]
  const overlap = num(usage.total) === (num(usage.input) ?? 0) + (num(usage.output) ?? 0)
  const input = overlap ? num(usage.input) : sumKnown([sum(/^input(?!.*cache)/), read, written])
  const output = overlap ? num(usage.output) : sum(/^output/)
  const costs = asFields(unwrapped(row.costDetails))
  // Where Langfuse knows no usage or no price, it says zero.
  return {
    ...(input || output
      ? {
          input_tokens: input,
          output_tokens: output,
          'cache_read.input_tokens': read,
          'cache_write.input_tokens': written,
        }
      : {}),
    cost: num(costs.total) ?? (num(row.totalCost ?? row.calculatedTotalCost) || null),
  }
}

function contentAttributes(row: Fields, original: Fields): Fields {
  const [input, output] = [unwrapped(row.input), unwrapped(row.output)]
  if (row.type === 'AGENT') return { 'gen_ai.agent.name': original['gen_ai.agent.name'] ?? row.name }
  if (row.type === 'GENERATION') {
    const blocks = typeof output === 'string' && NO_REPLY.test(output) ? null : outputBlocks(output)
    return {
      'gen_ai.response.model': row.model ?? row.providedModelName,
      'gen_ai.input.messages': inputMessages(input),
      'gen_ai.output.messages': blocks && [{ parts: blocks.map(partOf) }],
      'llm.invocation_parameters': row.modelParameters,
      ...Object.fromEntries(Object.entries(usageAttributes(row)).map(([key, value]) => [`gen_ai.usage.${key}`, value])),
    }
  }
  // LangSmith's instrumentation wraps a tool's arguments.
  const args = 'langsmith.span.kind' in original && isObject(asFields(input).input) ? asFields(input).input : input
  const result = isObject(output) ? plainMessage(output) : {}
  return {
    'gen_ai.tool.call.arguments': args,
    'gen_ai.tool.call.result': result.tool_call_id ? result.content : output,
    'gen_ai.tool.call.id': original['gen_ai.tool.call.id'] ?? result.tool_call_id,
  }
}

function spanOf(row: Fields): Span {
  const original = asFields(unwrapped(asFields(unwrapped(row.metadata)).attributes))
  // Before Langfuse had the type TOOL, only the attributes told a tool's span.
  const isTool = row.type === 'SPAN' && 'gen_ai.tool.name' in original
  const own = {
    'gen_ai.operation.name': isTool ? 'execute_tool' : OPERATIONS[String(row.type)],
    ...contentAttributes(row, original),
  }
  const nanos = (time: unknown): bigint | null =>
    epochMs(time) === null ? null : BigInt(epochMs(time) ?? 0) * 1_000_000n
  return {
    traceId: '',
    spanId: id(row.id) ?? '',
    parentId: id(row.parentObservationId),
    name: (str(row.name) ?? '').replace(/^running tool: /, ''),
    start: nanos(row.startTime),
    // An event has no length.
    end: nanos(row.type === 'EVENT' ? row.startTime : row.endTime),
    attributes: new Map([
      ...Object.entries(original),
      ...Object.entries(own).filter(([, value]) => (value ?? null) !== null),
    ]),
    dropped: 0,
    events: [],
    resource: new Map(),
    error:
      row.level === 'ERROR' ? { name: 'Error', message: str(row.statusMessage) || 'The observation failed.' } : null,
  }
}

function recordOf(trace: Fields, rows: readonly Fields[]): RunRecord {
  const record = recordOfSpans(rows.map(spanOf))
  const given = unwrapped(trace.input) ?? null
  // What the application was given is the user's own text. A request may have it inside a template.
  const input = typeof given === 'string' ? given : (record.input ?? given)
  const isOneTurn = record.turns.length < 2 && input !== null
  const answer = record.final_message ?? (record.llm_calls.at(-1)?.text == null ? str(unwrapped(trace.output)) : null)
  const ids = new Set(rows.map((row) => row.id))
  // A page of the API's list can end in the middle of a trace.
  const orphan =
    'id' in trace ? undefined : rows.find((row) => row.parentObservationId && !ids.has(row.parentObservationId))
  const scores = objects(trace.scores).map(({ name, value, stringValue }) => [
    asText(name),
    stringValue ?? value ?? null,
  ])
  return {
    ...record,
    source: NAME,
    agent: record.agent ?? str(trace.name),
    agent_version: str(trace.version ?? trace.release),
    tags: asList(trace.tags).flatMap((tag) => str(tag) ?? []),
    input,
    output: answer,
    final_message: answer,
    turns: isOneTurn
      ? turnsOf([{ input, at: 0, llmCall: 0 }], record).map((turn) => ({ ...turn, output: turn.output ?? answer }))
      : record.turns,
    annotations: scores.length > 0 ? { scores: Object.fromEntries(scores) } : null,
    llm_calls: record.llm_calls.map((call) => ({ ...call, protocol: NAME })),
    gaps: orphan
      ? [...record.gaps, incomplete(`The export lacks the observation ${id(orphan.parentObservationId)}.`)]
      : record.gaps,
  }
}

function reader(): TraceReader {
  const rows = new Map<unknown, Fields>()
  let trace: Fields = {}
  return {
    push(value) {
      const part = asFields(value)
      if (isObject(part.trace)) trace = part.trace
      const row = camelCased(asFields(part.observation))
      rows.set(row.id ?? row, row)
    },
    record: () => recordOf(trace, [...rows.values()]),
    conversationId: () => [trace, ...rows.values()].map((one) => id(one.sessionId)).find(Boolean) ?? null,
  }
}

/** A download keeps its observations twice, and those inside `trace` have no content. */
function partsOf(event: Fields): TracePart[] {
  if (isObservation(event))
    return [{ traceId: id(event.traceId ?? event.trace_id), event: { observation: event }, line: '' }]
  if (Array.isArray(event.data)) return objects(event.data).flatMap(partsOf)
  const trace = camelCased(asFields(event.trace ?? event))
  return objects(event.observations ?? trace.observations)
    .filter((row) => isObservation({ traceId: trace.id, ...row }))
    .map((observation) => ({ traceId: id(trace.id ?? observation.traceId), event: { trace, observation }, line: '' }))
}

/** Refuses an observation that `partsOf` would leave out, since it may be a call. */
function checkRows(event: Fields): void {
  for (const row of objects(event.data)) checkRows(row)
  const trace = asFields(event.trace ?? event)
  const rows = objects(event.observations ?? trace.observations).map((row) => ({ traceId: trace.id, ...row }))
  const isRow = 'startTime' in event || 'start_time' in event
  const bad: Fields | undefined = (isRow ? [event] : rows).find((row) => !isObservation(row))
  if (bad)
    throw new UserError(
      `the observation "${oneLine(id(bad.id) ?? '')}" needs a "type" in capitals, a "traceId" and a "startTime".`,
    )
}

/** Langfuse: a downloaded trace, a trace from the API, or a list or an export of observations. */
export const langfuse: TraceFormat = {
  name: NAME,
  recognises: (event) => partsOf(event).length > 0,
  split(event) {
    checkRows(event)
    return partsOf(event)
  },
  reader,
}
