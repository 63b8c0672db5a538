import { parseArguments } from '../json/raw.js'
import type { Block, LlmCall, RunRecord, ToolCall } from '../record/schema.js'
import { asText } from '../text/format.js'
import { epochMs, objects, textOfBlocks } from './fields.js'
import { textOfContent } from './history.js'
import { timelineOf } from './timeline.js'

const MAX_RESULT_CHARS = 50_000

type EventBody =
  | { type: 'system'; subtype: 'init'; model: string | null }
  | {
      type: 'assistant'
      text: string
      tools: { name: string; id: string | null; input: unknown }[]
      thinking?: string
      _msg_id: string | null
    }
  | {
      type: 'tool_result'
      tool_use_id: string | null
      tool_name: string
      content: string
      is_error: boolean
      truncated?: true
      original_length?: number
    }
  | { type: 'result'; cost_usd: number | null; num_turns: number | null }

/** One entry of `events.json`. A sub-agent's names the call that started it, or else its thread. */
export type RunEvent = EventBody & { timestamp: string | null; parent_tool_use_id?: string; agent_id?: string }

function assistant(blocks: readonly Block[], messageId: string | null): EventBody {
  const thinking = blocks.flatMap((block) => (block.type === 'reasoning' && block.text) || []).join('\n')
  const tools = blocks.flatMap((block) =>
    block.type === 'tool_call'
      ? [{ name: block.name, id: block.call_id, input: parseArguments(block.arguments_raw) }]
      : [],
  )
  return { type: 'assistant', text: textOfBlocks(blocks), tools, ...(thinking && { thinking }), _msg_id: messageId }
}

/** Claude Code prints a message block by block, and the entries stay split that way. */
function replies({ protocol, response_blocks, response_id }: LlmCall): EventBody[] {
  if (protocol === 'claude-code') return response_blocks.map((block) => assistant([block], response_id))
  return response_blocks.length > 0 ? [assistant(response_blocks, response_id)] : []
}

function toolResult(call: ToolCall): EventBody {
  const result = call.result_sent ?? call.result_raw ?? call.error ?? ''
  const isText = objects(result).every(({ type }) => type === 'text' || type === 'image')
  const content = (isText ? textOfContent(result) : null) ?? asText(result)
  return {
    type: 'tool_result',
    tool_use_id: call.call_id,
    tool_name: call.name,
    content,
    is_error: call.error !== null,
    ...(content.length > MAX_RESULT_CHARS && {
      content: content.slice(0, MAX_RESULT_CHARS).replace(/[\ud800-\udbff]$/, ''),
      truncated: true,
      original_length: content.length,
    }),
  }
}

/** The `events.json` of a record. Tool results are cut at 50,000 characters; the record keeps them whole. */
export function eventsOf(record: RunRecord): RunEvent[] {
  const origin = epochMs(record.started_at)
  const callIds = new Set(record.tool_calls.map((call) => call.call_id))
  const stamp = (body: EventBody, at: number | null, thread: string | null = null): RunEvent => ({
    ...body,
    timestamp: origin === null || at === null ? null : new Date(origin + at).toJSON(),
    ...(thread !== null && (callIds.has(thread) ? { parent_tool_use_id: thread } : { agent_id: thread })),
  })
  const [first] = record.llm_calls
  const events = timelineOf(record).flatMap((moment) => {
    const here = (body: EventBody): RunEvent => stamp(body, moment.at, moment.call.thread_id)
    if (moment.kind === 'llm') return replies(moment.call).map(here)
    const { call } = moment
    if (moment.kind === 'tool_end') return [here(toolResult(call))]
    const asked = record.llm_calls[call.llm_call ?? -1]?.response_blocks
    if (asked?.some((block) => block.type === 'tool_call')) return []
    const tools = [{ name: call.name, id: call.call_id, input: call.arguments_parsed ?? call.arguments_received }]
    return [here({ type: 'assistant', text: '', tools, _msg_id: null })]
  })
  // Where the source shows no model calls, the answer is in none of them.
  if (!first && record.final_message)
    events.push(stamp(assistant([{ type: 'text', text: record.final_message }], null), null))
  const turns = record.reported?.num_turns ?? (first ? record.llm_calls.length : null)
  return [
    stamp({ type: 'system', subtype: 'init', model: first?.requested_model ?? first?.model ?? null }, 0),
    ...events,
    stamp({ type: 'result', cost_usd: record.cost_usd, num_turns: turns }, record.wall_clock_ms),
  ]
}
