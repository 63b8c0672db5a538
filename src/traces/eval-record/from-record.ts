import type { RunRecord, ToolCall } from '../../record/schema.js'
import { lastUserText } from '../history.js'
import { type Moment, timelineOf } from '../timeline.js'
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
import type { EvalEvent, EvalRecord, EvalValue } from './shape.js'

const spanOf = ({ kind, call, index }: Moment): string =>
  kind === 'llm' ? `llm-${index}` : (call.call_id ?? `tool-${index}`)

const argumentsOf = (call: ToolCall): unknown =>
  call.arguments_raw ?? (call.handler_observed ? call.arguments_received : '')

function eventOf(moment: Moment, record: RunRecord, chars: number): EvalEvent {
  const place = { tMs: moment.at, threadId: moment.call.thread_id, spanId: spanOf(moment) }
  const durationMs = moment.call.duration_ms
  if (moment.kind === 'llm') {
    const { model, tools, cost_usd, input_tokens, output_tokens } = moment.call
    const spent = { costUsd: cost_usd || null, tokensIn: input_tokens || null, tokensOut: output_tokens || null }
    return { kind: 'llm', ...place, parentSpanId: null, model, tools: toolNames(tools), durationMs, ...spent }
  }
  const { kind, call } = moment
  const tool = { ...place, parentSpanId: call.llm_call === null ? null : `llm-${call.llm_call}`, tool: call.name }
  if (kind === 'tool_end')
    return { kind, ...tool, outputPreview: preview(call.result_raw ?? call.error ?? '', chars), durationMs }
  const model = record.llm_calls[call.llm_call ?? -1]?.model ?? null
  return { kind, ...tool, argsPreview: preview(argumentsOf(call), chars), model }
}

/** The eval record of one of our records. `source` is the path that it names as its origin. */
export function evalRecordOf(record: RunRecord, options: { source: string } & EvalLimits): EvalRecord {
  const { previewChars, maxValueBytes } = limitsOf(options)
  const warnings = [...record.warnings]
  const valuesOf = (
    recorded: RunRecord['eval_values'],
    value: unknown,
    at: number | null,
    warning: string,
  ): EvalValue[] => {
    const isInferred = recorded.length === 0 && (value ?? null) !== null
    // What went into and came out of `run.agent` was observed, not guessed.
    if (isInferred && record.turns.length === 0) warnings.push(warning)
    return (isInferred ? [{ value, thread_id: null, at_ms: at }] : recorded).map((one) =>
      capped({ value: one.value, threadId: one.thread_id, tMs: one.at_ms }, maxValueBytes),
    )
  }
  const moments = timelineOf(record)
  const events = moments.map((moment) => eventOf(moment, record, previewChars))
  const errors: EvalRecord['errors'] = moments.flatMap((moment) => {
    const { kind, at, call } = moment
    if (call.error === null || kind === 'tool_start') return []
    return [
      { tMs: at, errorType: kind === 'llm' ? 'llmError' : 'toolError', message: call.error, spanId: spanOf(moment) },
    ]
  })
  if (record.error)
    errors.push({
      tMs: record.wall_clock_ms,
      errorType: record.error.name,
      message: record.error.message,
      spanId: null,
    })
  const metrics = metricsOf(events)
  const stated = record.reported?.token_usage
  const input = record.input ?? lastUserText(record.llm_calls[0]?.request_messages)
  return {
    traceId: record.case_id,
    recordVersion: 2,
    formatVersion: 1,
    durationMs: record.wall_clock_ms,
    source: options.source,
    evalValues: valuesOf(record.eval_values, input, 0, INFERRED_INPUT),
    evalOutputs: valuesOf(
      record.eval_outputs,
      record.output ?? record.final_message,
      record.wall_clock_ms,
      INFERRED_OUTPUT,
    ),
    threads: record.threads.map((thread) => ({
      threadId: thread.id,
      threadType: 'subthread',
      parentThreadId: thread.parent_id,
      label: thread.label,
      session: null,
      hidden: false,
      createdAtMs: thread.started_at_ms,
    })),
    events,
    interrupts: [],
    errors,
    incomplete: moments.flatMap((moment) =>
      moment.kind === 'tool_start' && !moment.call.completed
        ? [{ tool: moment.call.name, startedAtMs: moment.at, spanId: spanOf(moment), threadId: moment.call.thread_id }]
        : [],
    ),
    metrics: {
      ...metrics,
      tokensInTotal: stated?.input ?? metrics.tokensInTotal,
      tokensOutTotal: stated?.output ?? metrics.tokensOutTotal,
      costUsdTotal: record.cost_usd ?? metrics.costUsdTotal,
    },
    warnings,
  }
}
