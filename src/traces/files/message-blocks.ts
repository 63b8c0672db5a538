// A saved reply keeps the shape of the SDK or framework that made it.
import { isObject } from '../../json/raw.js'
import type { Block } from '../../record/schema.js'
import { asFields, asList, type Fields } from '../../wire/fields.js'
import { itemBlocks } from '../../wire/openai-responses/items.js'
import { anthropicBlock } from '../claude-code/blocks.js'
import { id, jsonAt, str } from '../fields.js'

type BlockPath = (string | number)[]

/** A call in the shape of OpenAI, Anthropic, Gemini, Bedrock, Inspect, LangChain or the AI SDK. */
function callBlock(call: Fields, source: string, path: BlockPath): Block {
  const holder = ['function', 'custom', 'functionCall', 'function_call', 'toolUse'].find((key) => isObject(call[key]))
  const inner = holder ? asFields(call[holder]) : call
  const key =
    ['arguments', 'args', 'input', 'tool_kwargs'].find((name) => (inner[name] ?? null) !== null) ?? 'arguments'
  return {
    type: 'tool_call',
    call_id: id(call.toolCallId ?? call.id ?? call.tool_call_id ?? inner.id ?? inner.toolUseId),
    name: str(inner.name ?? inner.toolName ?? inner.tool_name ?? call.function) ?? 'unknown',
    arguments_raw: str(inner[key]) ?? jsonAt(inner[key], source, ...path, ...(holder ? [holder] : []), key),
  }
}

function partBlock(part: unknown, source: string, path: BlockPath): Block {
  if (!isObject(part)) return { type: 'text', text: str(part) ?? '' }
  const type = str(part.type) ?? ''
  // Inspect marks a tool that the provider ran with `tool_type`.
  if (type === 'tool_use' && part.tool_type) return { type: 'server_tool', name: str(part.name), raw: part }
  const isCall =
    /^(?:tool[-_](?:use|call)|function)$/.test(type) || part.functionCall || part.function_call || part.toolUse
  if (isCall || (type === '' && part.toolName)) return callBlock(part, source, path)
  if (type === 'refusal') return { type, text: str(part.refusal) ?? '' }
  if (type === 'reasoning' || part.thought === true)
    return {
      type: 'reasoning',
      text: part.redacted ? str(part.summary) : str(part.reasoning ?? part.text ?? part.content),
    }
  const text = /^(?:|text|(?:in|out)put_text)$/.test(type) ? str(part.text ?? part.content) : null
  return text === null ? anthropicBlock(part) : { type: 'text', text }
}

/** Whether a value is an item of OpenAI's Responses API, other than a message. */
export const isResponsesItem = ({ role, type }: Fields): boolean =>
  role === undefined &&
  /^(?:reasoning|(?!tool_call$)\w+_call|\w+_call_output|mcp_\w+|tool_search_output)$/.test(str(type) ?? '')

/** The blocks of an assistant message or a Responses item. `source` is JSON text that holds it at `path`. */
export function messageBlocks(message: Fields, source = '', path: BlockPath = []): Block[] {
  if (isResponsesItem(message))
    return itemBlocks({ fields: message, raw: (key) => jsonAt(message[key], source, ...path, key) })
  const key = Array.isArray(message.parts) ? 'parts' : 'content'
  const content = message[key]
  const parts = Array.isArray(content) ? content : content ? [content] : []
  const said = parts.map((part, at) => partBlock(part, source, [...path, key, at]))
  const extra = asFields(message.additional_kwargs)
  const single = message.function_call ?? extra.function_call
  const listed = [message.tool_calls, message.toolCalls, extra.tool_calls].map(asList).find((calls) => calls.length > 0)
  // LangChain keeps apart the calls whose arguments are not JSON.
  const invalid = listed && listed === extra.tool_calls ? [] : asList(message.invalid_tool_calls)
  const calls = [...(listed ?? (single ? [single] : [])), ...invalid].map((call, at) =>
    callBlock(asFields(call), source, [...path, 'tool_calls', at]),
  )
  // LangChain lists the calls of Anthropic's content again.
  const inContent = new Set(said.flatMap((block) => (block.type === 'tool_call' && block.call_id) || []))
  const [reasoning, refusal] = [str(message.reasoning_content ?? message.reasoning), str(message.refusal)]
  return [
    ...(reasoning ? [{ type: 'reasoning', text: reasoning } as const] : []),
    ...said,
    ...(refusal ? [{ type: 'refusal', text: refusal } as const] : []),
    ...calls.filter((block) => !(block.type === 'tool_call' && inContent.has(block.call_id ?? ''))),
  ]
}
