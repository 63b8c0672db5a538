import { isObject } from '../../json/raw.js'
import { blankRecord } from '../../record/blank.js'
import { sumKnown } from '../../record/metrics.js'
import type { RunRecord } from '../../record/schema.js'
import { asFields, type Fields } from '../../wire/fields.js'
import { id, num, str } from '../fields.js'
import type { TraceFormat, TraceReader } from '../format.js'
import { sumReported } from '../totals.js'
import { continues, denialsOf, errorOf, reportedBy } from './result.js'
import { subagentOf, Transcript } from './transcript.js'

const OLD = 'This trace is from an older Claude Code: it has no usage by model, so its tokens leave out sub-agents.'

function reader(): TraceReader {
  const transcript = new Transcript()
  const results: Fields[] = []
  /** The results that no later one includes. */
  const totals: Fields[] = []
  let init: Fields = {}
  let cleared = false
  let ended = false

  const takeResult = (result: Fields): void => {
    const before = totals.at(-1)
    if (before && !cleared && continues(before, result, str(init.claude_code_version))) totals.pop()
    cleared = false
    totals.push(result)
    results.push(result)
  }

  const push = (value: unknown, line: string): void => {
    const event = asFields(value)
    const isMain = subagentOf(event) === null
    if (event.type === 'system' && event.subtype === 'init') init = event
    else if (event.subtype === 'model_refusal_fallback') transcript.retract(event.retracted_message_uuids)
    else if (event.type === 'conversation_reset') cleared = true
    else if (event.type === 'assistant') transcript.assistant(event, line)
    else if (event.type === 'user') transcript.user(event)
    else if (event.type === 'stream_event') transcript.streamEvent(event)
    else if (event.type === 'result' && isMain) takeResult(event)
    // A session can go on after a result, with another prompt or a background task's outcome.
    if (isMain && (event.type === 'result' || event.type === 'assistant')) ended = event.type === 'result'
  }

  const record = (): RunRecord => {
    const result = results.at(-1)
    const error = result && ended ? errorOf(result) : null
    const summed = sumReported(totals.map(reportedBy))
    // Only `num_turns` is each result's own.
    const reported = summed && { ...summed, num_turns: sumKnown(results.map((one) => num(one.num_turns))) }
    const denials = denialsOf(results)
    const finalMessage = (ended && !error && str(result?.result)) || null
    return blankRecord({
      source: 'claude-code',
      agent: 'claude-code',
      agent_version: str(init.claude_code_version),
      status: ended ? (error ? 'errored' : 'passed') : 'killed',
      error,
      evidence: [
        'model_calls',
        'tool_calls',
        'threads',
        ...(ended && Array.isArray(result?.permission_denials) ? (['permission_denials'] as const) : []),
      ],
      ...transcript.fields(str(init.model), denials),
      output: result?.structured_output ?? finalMessage,
      final_message: finalMessage,
      wall_clock_ms: sumKnown(results.map((one) => num(one.duration_ms))),
      cost_usd: reported?.cost_usd ?? null,
      reported,
      permission_denials: denials,
      warnings: result && !error && !result.modelUsage ? [OLD] : [],
    })
  }
  return { push, record, conversationId: () => id(init.session_id) }
}

/** `claude --print --output-format stream-json`. */
export const claudeCode: TraceFormat<'claude-code'> = {
  name: 'claude-code',
  recognises: ({ type, subtype, message, event, session_id }) =>
    ((type === 'system' || type === 'result') && typeof subtype === 'string') ||
    (type === 'result' && typeof session_id === 'string') ||
    ((type === 'assistant' || type === 'user') && isObject(message)) ||
    (type === 'stream_event' && isObject(event)),
  types: { of: (event) => event.type, known: ['system', 'assistant', 'user', 'stream_event', 'result'] },
  // Only `init` begins a session. Hook lines before it can still name the session that is being resumed.
  split(event, line) {
    if (event.type === 'system' && event.subtype === 'init') return [{ traceId: id(event.session_id), event, line }]
    const isNoise = event.type === 'rate_limit_event' || (event.type === 'system' && !event.retracted_message_uuids)
    return isNoise ? [] : [{ traceId: null, event, line }]
  },
  reader,
}
