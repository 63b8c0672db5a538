import type { Block } from '../../record/schema.js'
import { asFields, asList, asString, asWord, type Fields } from '../fields.js'

/** An output item, with a way to get the exact text of one of its fields. */
export interface OutputItem {
  fields: Record<string, unknown>
  raw(key: string): string
}

/** Calls of the tools that OpenAI defines and the client may run, with the fields that can hold their arguments. */
const BUILT_IN_CALLS = new Map([
  ['computer_call', ['action', 'actions']],
  ['local_shell_call', ['action']],
  ['shell_call', ['action']],
  ['apply_patch_call', ['operation']],
  ['tool_search_call', ['arguments']],
])

/** An output item as blocks. */
export function itemBlocks({ fields: item, raw }: OutputItem): Block[] {
  const type = asString(item.type)
  const call = (name: string, key = 'arguments'): Block[] => {
    const value = item[key] ?? ''
    const text = typeof value === 'string' ? value : raw(key)
    return [{ type: 'tool_call', call_id: asWord(item.call_id), name, arguments_raw: text }]
  }
  if (type === 'message') return asList(item.content).map((part) => partBlock(asFields(part)))
  if (type === 'reasoning') return [reasoningBlock(item)]
  if (type === 'function_call') return call(asString(item.name))
  if (type === 'custom_tool_call') return call(asString(item.name), 'input')
  const tool = type.replace(/_call(_output)?$/, '')
  const keys = BUILT_IN_CALLS.get(type)
  const hosted = item.execution === 'server' || asFields(item.environment).type === 'container_reference'
  if (keys && !hosted)
    return call(
      tool,
      keys.find((key) => item[key]),
    )
  if (tool !== type || type.startsWith('mcp_') || type === 'tool_search_output') {
    return [{ type: 'server_tool', name: asWord(item.name) ?? tool, raw: item }]
  }
  return [{ type: 'other', raw: item }]
}

function partBlock(part: Fields): Block {
  if (part.type === 'refusal') return { type: 'refusal', text: asString(part.refusal) }
  if (part.type !== 'output_text' && part.type !== 'text') return { type: 'other', raw: part }
  const { annotations } = part
  const text = asString(part.text)
  return asList(annotations).length > 0 ? { type: 'text', text, raw: { annotations } } : { type: 'text', text }
}

function reasoningBlock(item: Fields): Block {
  const textOf = (parts: unknown): string =>
    asList(parts)
      .map((part) => asString(asFields(part).text))
      .join('\n\n')
  return { type: 'reasoning', text: textOf(item.content) || textOf(item.summary) || null, raw: item }
}
