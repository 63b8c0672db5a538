import { asFields } from '../../wire/fields.js'
import { id, num, str } from '../fields.js'
import { modelOf, type Statelog, type StatelogEntry } from '../statelog/log.js'
import {
  capped,
  type EvalLimits,
  INFERRED_INPUT,
  INFERRED_OUTPUT,
  limitsOf,
  metricsOf,
  preview,
  toolNames,
} from './parts.js'
import type { EvalEvent, EvalInterrupt, EvalRecord, EvalValue } from './shape.js'

const OUTCOMES = ['approved', 'rejected', 'propagated'] as const
const RESOLVERS = ['handler', 'user', 'policy', 'ipc'] as const
const INTERRUPT_EVENTS = new Set(['interruptThrown', 'handlerDecision', 'interruptResolved'])

const toolOf = ({ data }: StatelogEntry): string => str(data.toolName) ?? 'unknown'

function eventOf(entry: StatelogEntry, chars: number): EvalEvent[] {
  const { type, data, tMs, threadId, spanId, parentSpanId } = entry
  const place = { tMs, threadId, spanId, parentSpanId }
  const [tool, model, durationMs] = [toolOf(entry), modelOf(data), num(data.timeTaken)]
  if (type === 'toolCallStart')
    return [{ kind: 'tool_start', ...place, tool, argsPreview: preview(data.args, chars), model }]
  if (type === 'toolCall')
    return [{ kind: 'tool_end', ...place, tool, outputPreview: preview(data.output, chars), durationMs }]
  if (type !== 'promptCompletion') return []
  const spent = {
    costUsd: num(asFields(data.cost).totalCost) || null,
    tokensIn: num(asFields(data.usage).inputTokens) || null,
    tokensOut: num(asFields(data.usage).outputTokens) || null,
  }
  return [{ kind: 'llm', ...place, model, tools: toolNames(data.tools), durationMs, ...spent }]
}

function interruptsOf(log: Statelog): EvalInterrupt[] {
  const interrupts = new Map<string, EvalInterrupt>()
  for (const { type, data, tMs } of log.entries) {
    const interruptId = id(data.interruptId)
    if (interruptId === null || !INTERRUPT_EVENTS.has(type)) continue
    const interrupt = interrupts.get(interruptId) ?? {
      interruptId,
      kind: null,
      message: null,
      data: null,
      outcome: 'unresolved',
      resolvedBy: null,
      thrownAtMs: null,
      resolvedAtMs: null,
    }
    interrupts.set(interruptId, interrupt)
    const summary = asFields(data.interrupt)
    interrupt.kind ??= str(summary.kind ?? summary.effect)
    interrupt.message ??= str(summary.message)
    const thrownWith = JSON.stringify(data.interruptData) === '{}' ? null : data.interruptData
    interrupt.data = summary.data ?? interrupt.data ?? thrownWith ?? null
    if (type === 'interruptThrown') interrupt.thrownAtMs ??= tMs
    const outcome = OUTCOMES.find((known) => known === data.outcome)
    // In version 2 the first resolution stands.
    if (type !== 'interruptResolved' || !outcome || interrupt.outcome !== 'unresolved') continue
    interrupt.outcome = outcome
    interrupt.resolvedBy = RESOLVERS.find((known) => known === data.resolvedBy) ?? null
    interrupt.resolvedAtMs = tMs
  }
  return [...interrupts.values()]
}

/** The eval record of a statelog, straight from its events. */
export function evalRecordOfLog(
  log: Statelog,
  { traceId, source, ...limits }: { traceId: string; source: string } & EvalLimits,
): EvalRecord {
  const { previewChars, maxValueBytes } = limitsOf(limits)
  const warnings = log.warnings()
  const inferred = log.inferred()
  const valuesOf = (
    type: string,
    fallback: { value: unknown; from: StatelogEntry } | undefined,
    warning: string,
  ): EvalValue[] => {
    const values = log.all(type).map((from) => ({ value: (from.data.value ?? null) as unknown, from }))
    if (values.length === 0 && fallback) {
      values.push(fallback)
      warnings.push(warning)
    }
    return values.map(({ value, from }) => capped({ value, threadId: from.threadId, tMs: from.tMs }, maxValueBytes))
  }
  const events = log.entries.flatMap((entry) => eventOf(entry, previewChars))
  // The sort is stable, so events of one millisecond keep file order.
  if (events.every(({ tMs }) => tMs !== null)) events.sort((a, b) => (a.tMs ?? 0) - (b.tMs ?? 0))
  const ended = new Set(log.toolStarts().values())
  return {
    traceId,
    recordVersion: 2,
    formatVersion: log.formatVersion ?? 1,
    durationMs: log.durationMs,
    source,
    evalValues: valuesOf('evalValueRecorded', inferred.input, INFERRED_INPUT),
    evalOutputs: valuesOf('evalOutputRecorded', inferred.output, INFERRED_OUTPUT),
    threads: log.all('threadCreated').map(({ data, threadId, tMs }) => ({
      threadId: threadId ?? '',
      threadType: data.threadType === 'subthread' ? 'subthread' : 'thread',
      parentThreadId: id(data.parentThreadId),
      label: str(data.label),
      session: str(data.session),
      hidden: data.hidden === true,
      createdAtMs: tMs,
    })),
    events,
    interrupts: interruptsOf(log),
    errors: log.all('error').map(({ data, tMs, spanId }) => ({
      tMs,
      errorType: str(data.errorType) ?? 'unknown',
      message: str(data.message) ?? '',
      spanId,
    })),
    incomplete: log
      .all('toolCallStart')
      .filter((start) => !ended.has(start))
      .map((start) => ({
        tool: toolOf(start),
        startedAtMs: start.tMs,
        spanId: start.spanId,
        threadId: start.threadId,
      })),
    metrics: metricsOf(events),
    warnings,
  }
}
