import { blankRecord } from '../../record/blank.js'
import { costOf } from '../../record/metrics.js'
import type { RunRecord } from '../../record/schema.js'
import { asText } from '../../text/format.js'
import { asFields } from '../../wire/fields.js'
import { id, str } from '../fields.js'
import type { TraceFormat } from '../format.js'
import { resultWithoutCall } from '../gaps.js'
import { unmatchedResults } from '../history.js'
import { startsInRequests, turnsOf } from '../turns.js'
import { callsOf } from './calls.js'
import { Statelog, type StatelogEntry } from './log.js'

const PROGRESS = new Set(['agentStart', 'promptStart', 'promptCompletion', 'toolCallStart', 'toolCall'])

function endingOf(log: Statelog, toolErrors: Set<StatelogEntry>): Pick<RunRecord, 'status' | 'error'> {
  const last = log.entries.findLast(
    (entry) =>
      PROGRESS.has(entry.type) ||
      entry.type === 'evalOutputRecorded' ||
      (entry.type === 'error' && !toolErrors.has(entry)) ||
      // `agentEnd` is logged after a fatal error too, then without a result.
      (entry.type === 'agentEnd' && (entry.data.result ?? null) !== null),
  )
  if (last?.type === 'error') {
    const error = { name: str(last.data.errorType) ?? 'error', message: str(last.data.message) ?? 'The agent failed.' }
    return { status: 'errored', error }
  }
  const bound = log.entries.findLast(({ type }) => type === 'agentStart' || type === 'agentEnd')
  // A log that marks neither start nor end is whole if it stops at an answer.
  const ended = bound
    ? bound.type === 'agentEnd'
    : last?.type === 'evalOutputRecorded' || (last?.type === 'promptCompletion' && !!log.inferred().output)
  return { status: ended ? 'passed' : 'killed', error: null }
}

function recordOf(log: Statelog): RunRecord {
  // A record's threads are its sub-agents, so the main thread is one only if it was given a name of its own.
  const first = log.mainThread()
  const main = (first?.data.label ?? 'main') === 'main' ? first?.threadId : null
  const inRecord = (thread: string | null): string | null => (thread === main ? null : thread)
  const { llmCalls, toolCalls, toolErrors } = callsOf(log, (entry) => inRecord(entry.threadId))
  const stamped = (type: string): RunRecord['eval_values'] =>
    log
      .all(type)
      .map(({ data, threadId, tMs }) => ({ value: data.value ?? null, thread_id: inRecord(threadId), at_ms: tMs }))
  const [values, outputs] = [stamped('evalValueRecorded'), stamped('evalOutputRecorded')]
  const inferred = log.inferred()
  const answer = (outputs.at(-1) ?? inferred.output)?.value ?? null
  const threads = log.all('threadCreated').flatMap(({ data, threadId, tMs }) => {
    if (threadId === null || threadId === main) return []
    const parent = inRecord(id(data.parentThreadId))
    return [{ id: threadId, label: str(data.label), parent_id: parent, started_at_ms: tMs, duration_ms: null }]
  })
  return blankRecord({
    source: 'statelog',
    agent: str(log.all('agentStart')[0]?.data.entryNode),
    ...endingOf(log, toolErrors),
    started_at: log.origin === null ? null : new Date(log.origin).toISOString(),
    evidence: ['model_calls', 'tool_calls', 'threads'],
    input: (values[0] ?? inferred.input)?.value ?? null,
    output: outputs.length > 0 ? answer : (log.all('agentEnd').at(-1)?.data.result ?? answer),
    llm_calls: llmCalls,
    tool_calls: toolCalls,
    turns: turnsOf(startsInRequests(llmCalls), { llm_calls: llmCalls, tool_calls: toolCalls }),
    threads: [...new Map(threads.map((thread) => [thread.id, thread])).values()],
    eval_values: values,
    eval_outputs: outputs,
    final_message: answer === null ? null : asText(answer),
    wall_clock_ms: log.durationMs,
    // `agentEnd.tokenStats` can be zero after a resume.
    cost_usd: costOf(llmCalls),
    gaps: unmatchedResults(llmCalls, toolCalls).map(resultWithoutCall),
    warnings: log.warnings(),
  })
}

/** The Agency language's statelog. */
export const statelog: TraceFormat<'statelog'> = {
  name: 'statelog',
  recognises: (event) => 'trace_id' in event && typeof asFields(event.data).type === 'string',
  types: {
    of: (event) => asFields(event.data).type,
    known: [...PROGRESS, 'agentEnd', 'error', 'threadCreated', 'evalValueRecorded', 'evalOutputRecorded'],
  },
  split: (event, line) => [{ traceId: id(event.trace_id), event, line }],
  reader() {
    const log = new Statelog()
    return { push: (event, line) => log.push(event, line), record: () => recordOf(log) }
  },
}
