// Messages in the shape of the GenAI conventions' JSON schemas.
import { tryParse } from '../../json/raw.js'
import type { Block, LlmCall } from '../../record/schema.js'
import { asFields } from '../../wire/fields.js'
import { readMessages, systemText } from '../../wire/messages.js'
import { objects } from '../fields.js'

function partOf(block: Block): string {
  if (block.type === 'tool_call') {
    const { call_id, name, arguments_raw: raw } = block
    // An object goes in as the provider wrote it, so that no digit or doubled key is lost.
    const args = /^\{.*\}$/s.test(raw) && tryParse(raw) !== undefined ? raw : JSON.stringify(raw)
    return `{"type":"tool_call","id":${JSON.stringify(call_id)},"name":${JSON.stringify(name)},"arguments":${args}}`
  }
  if (block.type === 'other') return JSON.stringify({ type: 'other', value: block.raw })
  if (block.type !== 'server_tool') return JSON.stringify({ type: block.type, content: block.text ?? '' })
  return JSON.stringify({ type: 'server_tool_call', name: block.name, server_tool_call: block.raw })
}

/** `gen_ai.output.messages`; null if the call has no known reply. */
export function outputMessages({ response_blocks, text, stop_reason }: LlmCall): string | null {
  if (response_blocks.length === 0 && text === null) return null
  const blocks: Block[] = response_blocks.length === 0 && text ? [{ type: 'text', text }] : response_blocks
  const reason = JSON.stringify(stop_reason ?? 'unknown')
  return `[{"role":"assistant","parts":[${blocks.map(partOf).join(',')}],"finish_reason":${reason}}]`
}

/** `gen_ai.input.messages`. A history in a provider's shape goes as its text and tool results. */
export function inputMessages({ request_messages: messages, system }: LlmCall): string | null {
  if (messages === null) return null
  if (messages.every((message) => objects(asFields(message).parts)[0]?.type)) return JSON.stringify(messages)
  const said = readMessages(messages).filter(({ role }) => role !== 'system' || system === null)
  return JSON.stringify(
    said.map(({ role, text }) => ({
      role,
      parts: [role === 'tool' ? { type: 'tool_call_response', response: text } : { type: 'text', content: text }],
    })),
  )
}

/** `gen_ai.system_instructions`. */
export function systemInstructions({ system }: LlmCall): string | null {
  const content = systemText(system)
  return content === null ? null : JSON.stringify([{ type: 'text', content }])
}
