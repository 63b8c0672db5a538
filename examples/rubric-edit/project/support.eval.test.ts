import Anthropic from '@anthropic-ai/sdk'
import { describe, test } from 'vitest-runrecord'

const client = new Anthropic()

async function supportAgent(ticket: string) {
  const { content } = await client.messages.create({
    model: 'support-model',
    max_tokens: 200,
    system: 'Answer the customer. Refund damaged items.',
    messages: [{ role: 'user', content: ticket }],
  })
  return content.map((block) => (block.type === 'text' ? block.text : '')).join('')
}

describe('refund', { judges: ['./helpful.md'] }, () => {
  for (let order = 1; order <= 120; order++) {
    test(`order_${order}`, async ({ run }) => {
      await run.agent(`Order ${order} arrived damaged.`, supportAgent)
    })
  }
})
