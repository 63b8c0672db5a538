import { rawSlice } from '../json/raw.js'
import { blankLlmCall, blankRecord, blankToolCall } from '../record/blank.js'
import { usageOf } from '../record/metrics.js'
import type { RunRecord, Thread, ToolCall } from '../record/schema.js'
import { asFields, asList, type Fields } from '../wire/fields.js'
import { argumentsFrom, id, num, str, tokensWithin } from './fields.js'
import type { TraceFormat, TraceReader } from './format.js'
import { incomplete, unseenSubagent } from './gaps.js'

/** The name, arguments and result of an item that is a tool call. The names are those of Claude Code's tools. */
function toolOf(item: Fields, line: string): [name: string, raw: string | null, result: unknown] | undefined {
  const { command, changes, query, action, prompt } = item
  switch (item.type) {
    case 'command_execution':
      return ['Bash', JSON.stringify({ command }), item.aggregated_output]
    case 'file_change':
      return ['Edit', JSON.stringify({ changes }), null]
    case 'web_search':
      return ['WebSearch', JSON.stringify({ query, action }), null]
    case 'collab_tool_call':
      return [str(item.tool) ?? 'unknown', JSON.stringify({ prompt }), item.agents_states]
    case 'mcp_tool_call': {
      const raw = item.arguments
        ? (rawSlice(line, ['item', 'arguments'])?.text ?? JSON.stringify(item.arguments))
        : null
      return [`mcp__${str(item.server) ?? 'unknown'}__${str(item.tool) ?? 'unknown'}`, raw, item.result]
    }
  }
}

function failureOf(item: Fields): string | null {
  const stated = str(asFields(item.error).message) ?? str(item.error)
  if (stated) return stated
  if (num(item.exit_code)) return `The command exited with code ${num(item.exit_code)}.`
  if (item.status === 'declined') return 'The call was declined.'
  return item.status === 'failed' ? 'The call failed.' : null
}

function answererOf({ type, status }: Fields, completed: boolean): ToolCall['answered_by'] {
  if (type === 'web_search') return 'provider'
  if (status === 'declined') return 'denial'
  return completed ? 'handler' : null
}

/** The token fields of a Codex `usage`, whose `input_tokens` includes cache reads and writes. */
export const codexTokens = (usage: Fields): ReturnType<typeof tokensWithin> =>
  tokensWithin(
    num(usage.input_tokens),
    num(usage.output_tokens),
    num(usage.cached_input_tokens),
    num(usage.cache_write_input_tokens),
  )

const NO_TOOLS: unknown[] = ['agent_message', 'reasoning', 'todo_list', 'plan', 'error']

function reader(): TraceReader {
  const calls = new Map<unknown, ToolCall>()
  const declined = new Set<ToolCall>()
  const threads = new Map<string, Thread>()
  /** The last totals of each thread, and of each time that a thread began to count from zero again. */
  const totals: { thread: string | null; usage: Fields }[] = []
  const unknownItems = new Set<string>()
  let thread: string | null = null
  let turns = 0
  const warnings = new Set<string>()
  let finalMessage: string | null = null
  let status: 'passed' | 'errored' | 'killed' = 'killed'
  let failure: string | null = null
  // A resumed thread numbers its items from zero again.
  let invocation = 0

  const takeItem = (item: Fields, completed: boolean, line: string): void => {
    if (item.type === 'agent_message') finalMessage = str(item.text) ?? finalMessage
    if (item.type === 'error') warnings.add(`Codex reported: ${str(item.message) ?? 'an error'}`)
    for (const receiver of asList(item.receiver_thread_ids).flatMap((one) => id(one) ?? [])) {
      threads.set(receiver, { id: receiver, label: null, parent_id: null, started_at_ms: null, duration_ms: null })
    }
    const tool = toolOf(item, line)
    if (!tool && !NO_TOOLS.includes(item.type)) unknownItems.add(str(item.type) ?? 'unknown')
    if (!tool) return
    const [name, raw, result] = tool
    const call = blankToolCall({
      call_id: id(item.id),
      name,
      ...argumentsFrom(raw),
      result_raw: completed ? (result ?? null) : null,
      completed,
      error: failureOf(item),
      answered_by: answererOf(item, completed),
    })
    calls.set(call.call_id === null ? call : `${invocation}/${call.call_id}`, call)
    if (item.status === 'declined') declined.add(call)
  }

  /** A turn's usage is the thread's total so far, also after `codex exec resume`. */
  const takeTotals = (usage: Fields): void => {
    turns++
    if (!num(usage.input_tokens) && totals.length > 0) return
    const last = totals.findLast((one) => one.thread === thread)
    if (last && (num(usage.input_tokens) ?? 0) >= (num(last.usage.input_tokens) ?? 0)) last.usage = usage
    else totals.push({ thread, usage })
  }

  const push = (value: unknown, line: string): void => {
    const event = asFields(value)
    if (str(event.type)?.startsWith('item.')) takeItem(asFields(event.item), event.type === 'item.completed', line)
    else if (event.type === 'thread.started') [invocation, thread] = [invocation + 1, id(event.thread_id)]
    else if (event.type === 'turn.started') [status, failure] = ['killed', null]
    else if (event.type === 'turn.failed') [status, failure] = ['errored', str(asFields(event.error).message)]
    else if (event.type === 'turn.completed') {
      status = 'passed'
      takeTotals(asFields(event.usage))
    } else if (event.type === 'error' && status === 'killed') {
      // Codex also reports reconnections this way, so it is the ending only if the turn gets no other.
      failure = str(event.message)
      return
    }
    if (status === 'killed') failure = null
  }

  const record = (): RunRecord => {
    const failed = status === 'errored' || (status === 'killed' && failure !== null)
    const used = usageOf(totals.map(({ usage }) => blankLlmCall(codexTokens(usage))))
    return blankRecord({
      source: 'codex',
      agent: 'codex',
      status: failed ? 'errored' : status,
      error: failed ? { name: 'turn.failed', message: failure ?? 'The turn failed.' } : null,
      evidence: threads.size > 0 ? ['tool_calls', 'threads'] : ['tool_calls'],
      tool_calls: [...calls.values()].map((call) => ({ ...call })),
      threads: [...threads.values()],
      output: finalMessage,
      final_message: finalMessage,
      reported: turns > 0 ? { cost_usd: null, num_turns: turns, token_usage: used, per_model_usage: null } : null,
      permission_denials: [...declined].map((call) => ({
        tool_name: call.name,
        tool_use_id: call.call_id,
        tool_input: call.arguments_parsed,
      })),
      gaps: [
        ...[...threads.keys()].map(unseenSubagent),
        ...[...unknownItems].map((type) => incomplete(`Codex's items of the type "${type}" cannot be read.`)),
      ],
      warnings: [...warnings],
    })
  }
  return { push, record, conversationId: () => thread }
}

/** `codex exec --json`. It names no model, cost or time, and does not mark model calls. */
export const codex: TraceFormat<'codex'> = {
  name: 'codex',
  recognises: ({ type }) => /^(?:thread|turn|item)\.(?:started|updated|completed|failed)$/.test(str(type) ?? ''),
  types: {
    of: (event) => event.type,
    known: [
      'thread.started',
      'turn.started',
      'turn.completed',
      'turn.failed',
      'item.started',
      'item.updated',
      'item.completed',
      'error',
    ],
  },
  split: (event, line) => [{ traceId: event.type === 'thread.started' ? id(event.thread_id) : null, event, line }],
  reader,
}
