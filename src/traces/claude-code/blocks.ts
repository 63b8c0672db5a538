import type { Block } from '../../record/schema.js'
import type { Fields } from '../../wire/fields.js'
import { str } from '../fields.js'

/** One of Anthropic's content blocks, other than a `tool_use`. */
export function anthropicBlock(block: Fields): Block {
  const type = str(block.type) ?? ''
  if (type === 'text') return { type: 'text', text: str(block.text) ?? '' }
  if (type.endsWith('thinking')) return { type: 'reasoning', text: str(block.thinking) }
  if (/_tool_(?:use|result)$/.test(type)) return { type: 'server_tool', name: str(block.name), raw: block }
  return { type: 'other', raw: block }
}
