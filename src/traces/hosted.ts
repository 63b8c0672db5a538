import { blankToolCall } from '../record/blank.js'
import type { LlmCall, ToolCall } from '../record/schema.js'
import { asText } from '../text/format.js'
import { asFields } from '../wire/fields.js'
import { argumentsFrom, id, str } from './fields.js'
import { interleaved } from './requests.js'

/** A trace's tool calls, and among them those that the provider ran, which only its replies show. */
export function withHostedCalls(llmCalls: readonly LlmCall[], toolCalls: readonly ToolCall[]): ToolCall[] {
  const known = new Set(toolCalls.map((call) => call.call_id))
  const hosted: ToolCall[] = []
  for (const [llm_call, { response_blocks, thread_id }] of llmCalls.entries()) {
    for (const block of response_blocks) {
      if (block.type !== 'server_tool') continue
      const raw = asFields(block.raw)
      // Anthropic gives the result a block of its own, which may come in a later reply.
      if (raw.tool_use_id !== undefined) {
        const asked = hosted.findLast((call) => call.call_id === id(raw.tool_use_id))
        if (!asked) continue
        asked.result_raw = raw.content ?? null
        asked.completed = true
        asked.error = raw.is_error === true ? asText(raw.content) : str(asFields(raw.content).error_code)
        continue
      }
      const call_id = id(raw.id)
      if (raw.type === 'mcp_list_tools' || (call_id !== null && known.has(call_id))) continue
      const args = raw.input ?? raw.arguments ?? raw.action ?? null
      const result = raw.output ?? raw.result ?? raw.results ?? raw.outputs ?? null
      hosted.push(
        blankToolCall({
          call_id,
          name: block.name ?? str(raw.type) ?? 'unknown',
          ...argumentsFrom(args === null ? null : asText(args)),
          result_raw: result,
          completed: result !== null || raw.status === 'completed' || raw.status === 'failed',
          error: raw.error ? asText(raw.error) : raw.status === 'failed' ? 'The call failed.' : null,
          answered_by: 'provider',
          llm_call,
          thread_id,
        }),
      )
    }
  }
  return interleaved(
    toolCalls.map((call) => ({ ...call })),
    hosted,
  )
}
