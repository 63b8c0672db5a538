import Anthropic from '@anthropic-ai/sdk'
import { prompt, tool } from 'vitest-runrecord/agent'

const tools: Anthropic.Tool[] = [
  { name: 'issue_refund', input_schema: { type: 'object', properties: { amount: { type: 'number' } } } },
]

const issueRefund = tool('issue_refund', ({ amount }: { amount: number }) => {
  if (!Number.isInteger(amount) || amount < 100) throw new Error('The amount must be given in cents.')
  return 'Refunded.'
})

function resultOf({ id, input }: Anthropic.ToolUseBlock): Anthropic.ToolResultBlockParam {
  try {
    return { type: 'tool_result', tool_use_id: id, content: issueRefund(input as { amount: number }) }
  } catch (error) {
    return { type: 'tool_result', tool_use_id: id, content: (error as Error).message, is_error: true }
  }
}

export async function supportAgent(ticket: string): Promise<string> {
  const client = new Anthropic()
  const system = prompt('./support.md').replace('{{shop}}', 'Kiln & Co')
  const messages: Anthropic.MessageParam[] = [{ role: 'user', content: ticket }]
  for (;;) {
    const { content } = await client.messages.create({
      model: 'support-model',
      max_tokens: 200,
      system,
      tools,
      messages,
    })
    const calls = content.filter((block) => block.type === 'tool_use')
    if (calls.length === 0) return content.map((block) => (block.type === 'text' ? block.text : '')).join('')
    messages.push({ role: 'assistant', content }, { role: 'user', content: calls.map(resultOf) })
  }
}
