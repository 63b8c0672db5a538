import { blankToolCall } from '../record/blank.js'
import type { Block, LlmCall, ToolCall } from '../record/schema.js'
import { asText } from '../text/format.js'
import { asFields } from '../wire/fields.js'
import { type HostedCall, hostedCalls } from '../wire/hosted-tools.js'
import { argumentsFrom, id, str } from './fields.js'
import { interleaved } from './requests.js'

/** Inspect and the GenAI conventions have shapes of their own, with a call and its result in one block. */
function inOwnShape(block: Block): HostedCall | undefined {
  if (block.type !== 'server_tool' || block.name === null) return undefined
  const raw = asFields(block.raw)
  if (!str(raw.type) || /^mcp_|_(?:call|output|result)$|_tool_use$/.test(raw.type as string)) return undefined
  const error = raw.error ? asText(raw.error) : null
  const outcome = raw.result === undefined ? {} : { outcome: { result: raw.result, error } }
  return { call_id: id(raw.id), name: block.name, arguments: raw.arguments ?? raw.input, ...outcome }
}

/** A trace's tool calls, and among them those that the provider ran, which only its replies show. */
export function withHostedCalls(llmCalls: readonly LlmCall[], toolCalls: readonly ToolCall[]): ToolCall[] {
  const known = new Set(toolCalls.map((call) => call.call_id))
  const hosted: ToolCall[] = []
  for (const [llm_call, { response_blocks, thread_id }] of llmCalls.entries()) {
    const inReply = hostedCalls(response_blocks)
    for (const found of response_blocks.flatMap((block) => inReply.get(block) ?? inOwnShape(block) ?? [])) {
      const { call_id, name, arguments: args = null, outcome } = found
      if (call_id !== null && known.has(call_id)) continue
      // A paused turn puts a call in one reply and its result in a later one.
      let call = call_id === null ? undefined : hosted.findLast((one) => one.call_id === call_id && !one.completed)
      if (!call) {
        const asked = { call_id, name: name ?? 'unknown', ...argumentsFrom(args === null ? null : asText(args)) }
        call = blankToolCall({ ...asked, answered_by: 'provider', llm_call, thread_id })
        hosted.push(call)
      }
      if (outcome) Object.assign(call, { result_raw: outcome.result, error: outcome.error, completed: true })
    }
  }
  return interleaved(
    toolCalls.map((call) => ({ ...call })),
    hosted,
  )
}
