// An ordinary tool loop on the Anthropic SDK. It knows nothing of the experiment.
import { readFileSync } from 'node:fs'
import Anthropic from '@anthropic-ai/sdk'
import { lookupDescription, model } from './settings'

const system = readFileSync(new URL('./prompts/support.md', import.meta.url), 'utf8')
const order_id = { type: 'string' }
const tools: Anthropic.Tool[] = [
  { name: 'lookup_order', description: lookupDescription, input_schema: { type: 'object', properties: { order_id } } },
  {
    name: 'issue_refund',
    description: 'Refunds part of an order.',
    input_schema: { type: 'object', properties: { order_id, amount: { type: 'number' } } },
  },
]
const results: Record<string, object> = {
  lookup_order: { item: 'Teapot', cents: 8400, share_for_a_scratch: 0.5 },
  issue_refund: { refunded: true },
}

/** Answers one customer message. */
export async function supportAgent(message: string): Promise<string> {
  const client = new Anthropic()
  const messages: Anthropic.MessageParam[] = [{ role: 'user', content: message }]
  for (let turn = 0; turn < 10; turn++) {
    const { content } = await client.messages.create({ model, max_tokens: 1024, system, tools, messages })
    const calls = content.filter((block) => block.type === 'tool_use')
    if (calls.length === 0) return content.map((block) => (block.type === 'text' ? block.text : '')).join('')
    const answers = calls.map(({ id, name }) => ({
      type: 'tool_result' as const,
      tool_use_id: id,
      content: JSON.stringify(results[name]),
    }))
    messages.push({ role: 'assistant', content }, { role: 'user', content: answers })
  }
  throw new Error('The agent did not finish in 10 turns.')
}
