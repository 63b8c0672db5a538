import { blankRecord } from '../../record/blank.js'
import { costOf } from '../../record/metrics.js'
import type { Evidence, LlmCall, RunRecord, Thread } from '../../record/schema.js'
import type { Fields } from '../../wire/fields.js'
import { argumentsFrom, id, num, str } from '../fields.js'
import type { TraceFormat, TraceReader } from '../format.js'
import { incomplete, resultWithoutCall } from '../gaps.js'
import { lastUserText, linkResults, unmatchedResults } from '../history.js'
import { withHostedCalls } from '../hosted.js'
import { inOrderAsked, interleaved } from '../requests.js'
import { startsInRequests, turnsOf } from '../turns.js'
import { llmCallOf, toolCallsOf, toolName } from './calls.js'
import { withEventContent } from './events.js'
import { lostCalls } from './lost-calls.js'
import {
  LLM_FIELDS,
  OWN_FIELDS,
  ownFields,
  pickFields,
  RECORD_FIELDS,
  THREAD_FIELDS,
  TOOL_FIELDS,
} from './own-fields.js'
import { attribute, batchesOf, elapsed, hexId, rawSpans, type Span, spansOf, withExactTimes } from './spans.js'
import { agentName, isWrapper, type Node, treeOf } from './tree.js'

const NO_CONTENT =
  'Model spans carry no content and there are no tool spans, so tool calls are unknown. Turn on content capture in the instrumentation.'
const NO_SPANS = 'The trace has no model or tool spans in a convention that can be read.'
const CONVERSATION_IDS = [
  'gen_ai.conversation.id',
  'session.id',
  'langfuse.session.id',
  'ai.telemetry.metadata.sessionId',
  'traceloop.association.properties.session_id',
]

function lastToEnd(nodes: readonly Node[]): Node | undefined {
  return nodes.reduce((last, node) => (last && (last.span.end ?? 0n) > (node.span.end ?? 0n) ? last : node), nodes[0])
}

function threadOf({ span, kind, owned, thread }: Node, origin: bigint | null): Thread {
  const agent = kind === 'agent' ? span : owned.find((inner) => inner.kind === 'agent')?.span
  return {
    id: span.spanId,
    label: (agent && agentName(agent)) ?? (kind === 'tool' ? toolName(span) : null),
    parent_id: thread?.span.spanId ?? null,
    started_at_ms: elapsed(origin, span.start),
    duration_ms: elapsed(span.start, span.end),
  }
}

/** A span is exported when it ends, so a killed process leaves children without their root. */
function endingOf(tops: readonly Node[], last: LlmCall | undefined): Pick<RunRecord, 'status' | 'error'> {
  const error = lastToEnd(tops)?.span.error ?? (last?.error ? { name: 'Error', message: last.error } : null)
  if (error) return { status: 'errored', error }
  const hasRoot = tops.some(({ span, kind }) => span.end !== null && (span.parentId === null || kind === 'agent'))
  // The root may also be in another service, so an answer is an ending too.
  const answered = last?.response_blocks.every(({ type }) => type !== 'tool_call')
  return { status: hasRoot || answered ? 'passed' : 'killed', error: null }
}

/** The record of one trace's spans. */
export function recordOfSpans(spans: readonly Span[]): RunRecord {
  const nodes = treeOf(spans.map(withEventContent))
  const tops = nodes.filter(({ parent }) => parent === null)
  // Own fields count calls within one record, so they hold only for the export of a single one.
  const [root, ...otherRoots] = tops.filter(({ span }) => span.attributes.has(OWN_FIELDS))
  const isOwn = root?.kind === 'agent' && otherRoots.length === 0
  const own = (node: Node | undefined): Fields => (isOwn && node ? ownFields(node.span) : {})
  const inOrder = (wanted: (node: Node) => boolean): Node[] =>
    nodes
      .filter(wanted)
      .map((node) => ({ node, index: num(own(node).index) ?? nodes.length }))
      .sort((a, b) => a.index - b.index)
      .map(({ node }) => node)
  const models = inOrder((node) => node.kind === 'model' && !isWrapper(node))
  const tools = inOrder((node) => node.kind === 'tool' && !isWrapper(node))
  const origin = nodes.find(({ span }) => span.start !== null)?.span.start ?? null

  const llmCalls = models.map((node) => ({ ...llmCallOf(node, origin), ...pickFields(own(node), LLM_FIELDS) }))
  const { executed, requested } = toolCallsOf(tools, llmCalls, origin)
  const toolCalls = isOwn
    ? executed
    : withHostedCalls(llmCalls, inOrderAsked(interleaved(executed, requested), llmCalls))
  linkResults(llmCalls, toolCalls)
  for (const [at, call] of isOwn ? toolCalls.entries() : []) {
    Object.assign(call, pickFields(own(tools[at]), TOOL_FIELDS))
    Object.assign(call, argumentsFrom(call.arguments_raw))
  }

  const lastModel = lastToEnd(models)
  const last = lastModel && llmCalls[models.indexOf(lastModel)]
  const agent = nodes.find(({ kind, thread }) => kind === 'agent' && thread === null)?.span
  const resource = (agent ?? lastModel?.span ?? tops[0]?.span)?.resource
  const isEmpty = models.length + tools.length === 0
  const knowsTools = tools.length > 0 || (!isEmpty && llmCalls.every((call) => call.text !== null || call.error))
  const evidence: [Evidence, boolean][] = [
    ['model_calls', models.length > 0],
    ['tool_calls', knowsTools],
    ['threads', !isEmpty],
  ]
  const input = lastUserText(llmCalls[0]?.request_messages) ?? (agent && attribute(agent, 'input.value')) ?? null
  const asked = startsInRequests(llmCalls)
  const starts = asked.length === 0 && input !== null ? [{ input, at: 0, llmCall: 0 }] : asked
  return blankRecord({
    source: 'otlp',
    agent: (agent && agentName(agent)) ?? str(resource?.get('service.name')),
    agent_version: str((agent && attribute(agent, 'gen_ai.agent.version')) ?? resource?.get('service.version')),
    ...endingOf(tops, last),
    started_at: origin === null ? null : new Date(Number(origin / 1_000_000n)).toISOString(),
    evidence: evidence.flatMap(([kind, has]) => (has ? [kind] : [])),
    input,
    turns: turnsOf(starts, { llm_calls: llmCalls, tool_calls: toolCalls }),
    output: last?.text || null,
    temperature: llmCalls[0]?.temperature ?? null,
    llm_calls: llmCalls,
    tool_calls: toolCalls,
    threads: inOrder((node) => node.beginsThread).map((node) => ({
      ...threadOf(node, origin),
      ...pickFields(own(node), THREAD_FIELDS),
    })),
    final_message: last?.text || null,
    wall_clock_ms: elapsed(origin, lastToEnd(nodes)?.span.end ?? null),
    cost_usd: costOf(llmCalls),
    gaps: [
      ...unmatchedResults(llmCalls, toolCalls).map(resultWithoutCall),
      ...(knowsTools ? lostCalls(nodes, models, llmCalls, executed) : []),
    ],
    warnings: isEmpty ? [NO_SPANS] : knowsTools ? [] : [NO_CONTENT],
    ...pickFields(own(root), RECORD_FIELDS),
  })
}

function reader(): TraceReader {
  // An exporter that retries sends a span twice.
  const spans = new Map<unknown, Span>()
  const logs = new Map<string, Fields[]>()
  const withLogs = ([key, span]: [unknown, Span]): Span => ({
    ...span,
    events: [...span.events, ...(logs.get(key as string) ?? [])],
  })
  return {
    push(event, line) {
      for (const span of spansOf(withExactTimes(event, line))) {
        const key = `${span.traceId}/${span.spanId}`
        if (span.isLog) logs.set(key, [...(logs.get(key) ?? []), ...span.events])
        else spans.set(span.spanId ? key : span, span)
      }
    },
    record() {
      const record = recordOfSpans([...spans].map(withLogs))
      if ([...logs.keys()].some((key) => !spans.has(key)))
        record.gaps.push(
          incomplete('The trace has log records of a model call, and not its span. Keep both in one file.'),
        )
      return record
    },
    conversationId: () =>
      [...spans.values()].map((span) => id(attribute(span, ...CONVERSATION_IDS))).find(Boolean) ?? null,
  }
}

/** OpenTelemetry spans as OTLP/JSON: the GenAI conventions old and new, the AI SDK's and OpenInference. */
export const otlp: TraceFormat<'otlp'> = {
  name: 'otlp',
  recognises: (event) => batchesOf(event) !== undefined,
  split: (event, line) =>
    rawSpans(withExactTimes(event, line)).map(({ resource, span }) => ({
      traceId: hexId(span.traceId ?? span.trace_id),
      event: { resourceSpans: [{ resource, scopeSpans: [{ spans: [span] }] }] },
      line: '',
    })),
  reader,
}
