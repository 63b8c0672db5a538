import { isObject } from '../../json/raw.js'
import { blankRecord } from '../../record/blank.js'
import { sumKnown } from '../../record/metrics.js'
import type { RunRecord } from '../../record/schema.js'
import { asFields, type Fields } from '../../wire/fields.js'
import { id, num, str, textOfBlocks } from '../fields.js'
import type { TraceFormat, TraceReader } from '../format.js'
import { denialsOf, errorOf, reportedBy } from './result.js'
import { subagentOf, Transcript } from './transcript.js'

const OLD = 'This trace is from an older Claude Code: it has no usage by model, so its tokens leave out sub-agents.'

function reader(): TraceReader {
  const transcript = new Transcript()
  const results: Fields[] = []
  let init: Fields = {}
  let ended = false

  const push = (value: unknown, line: string): void => {
    const event = asFields(value)
    const isMain = subagentOf(event) === null
    if (event.type === 'system' && event.subtype === 'init') init = event
    else if (event.type === 'assistant') transcript.assistant(event, line)
    else if (event.type === 'user') transcript.user(event)
    else if (event.type === 'stream_event') transcript.streamEvent(event)
    else if (event.type === 'result' && isMain) results.push(event)
    // A session can go on after a result, with another prompt or a background task's outcome.
    if (isMain && (event.type === 'result' || event.type === 'assistant')) ended = event.type === 'result'
  }

  const record = (): RunRecord => {
    const result = results.at(-1)
    const error = result && ended ? errorOf(result) : null
    const reported = result ? reportedBy(result) : null
    const finalMessage = (ended && !error && str(result?.result)) || null
    return blankRecord({
      source: 'claude-code',
      agent: 'claude-code',
      agent_version: str(init.claude_code_version),
      status: ended ? (error ? 'errored' : 'passed') : 'killed',
      error,
      started_at: transcript.origin === null ? null : new Date(transcript.origin).toISOString(),
      evidence: [
        'model_calls',
        'tool_calls',
        'threads',
        ...(ended && Array.isArray(result?.permission_denials) ? (['permission_denials'] as const) : []),
      ],
      input: transcript.input,
      output: result?.structured_output ?? finalMessage,
      llm_calls: transcript.llmCalls.map((call) => ({
        ...call,
        requested_model: call.thread_id === null ? str(init.model) : null,
        response_blocks: [...call.response_blocks],
        text: textOfBlocks(call.response_blocks),
      })),
      tool_calls: transcript.toolCalls.map((call) => ({ ...call })),
      threads: [...transcript.threads.values()].map((thread) => ({ ...thread })),
      final_message: finalMessage,
      wall_clock_ms: sumKnown(results.map((one) => num(one.duration_ms))),
      cost_usd: reported?.cost_usd ?? null,
      reported,
      permission_denials: denialsOf(results),
      warnings: result && !error && !result.modelUsage ? [OLD] : [],
    })
  }
  return { push, record }
}

/** `claude --print --output-format stream-json`. */
export const claudeCode: TraceFormat = {
  name: 'claude-code',
  recognises: ({ type, subtype, message, event, session_id }) =>
    ((type === 'system' || type === 'result') && typeof subtype === 'string') ||
    (type === 'result' && typeof session_id === 'string') ||
    ((type === 'assistant' || type === 'user') && isObject(message)) ||
    (type === 'stream_event' && isObject(event)),
  types: { of: (event) => event.type, known: ['system', 'assistant', 'user', 'stream_event', 'result'] },
  // Only `init` begins a session. Hook lines before it can still name the session that is being resumed.
  split: (event, line) =>
    event.type === 'rate_limit_event' || (event.type === 'system' && event.subtype !== 'init')
      ? []
      : [{ traceId: event.type === 'system' ? id(event.session_id) : null, event, line }],
  reader,
}
