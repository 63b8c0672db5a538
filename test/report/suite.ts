// A small support suite on the real SDK and a scripted model. Its second prompt makes the model send dollars as text.
export const PROMPTS = [
  'You are the support agent of a kitchenware shop.\nLook an order up before you refund it.\nGive amount_cents as a whole number of cents.\nRefunds end 30 days after delivery.\n',
  'You are the support agent of a kitchenware shop.\nLook an order up before you refund it.\nBe brief and friendly.\nRefunds end 30 days after delivery.\n',
]

const agent = `import Anthropic from '@anthropic-ai/sdk'
import { prompt, thread, tool } from 'vitest-runrecord/agent'
import { scriptedProvider } from 'vitest-runrecord/testing'
import { z } from 'zod'

const pace = Number(process.env.PACE ?? 1)
const wait = (ms) => new Promise((resolve) => setTimeout(resolve, ms * pace))
let [limited, unsure] = [false, 0]
const { url } = await scriptedProvider(({ turn, input, system }) => {
  const timing = { delayMs: (10 + (input.length % 7) * 3) * pace, chunkDelayMs: pace / 2, usage: { input: 1180 + turn * 140, output: 64 + turn * 9 } }
  const order_id = /A-\\d+/.exec(input)?.[0]
  if (input.includes('outage')) return { status: 400, error: 'Your credit balance is too low.' }
  if (!order_id) return { ...timing, text: 'Damaged goods are refunded in full.' }
  if (turn === 0) return { ...timing, text: 'Let me look that order up.', toolCalls: [{ name: 'lookup_order', arguments: { order_id } }] }
  if (input.includes('cracked') && !limited) {
    limited = true
    return { status: 429, delayMs: 4 * pace, headers: { 'retry-after-ms': String(15 * pace) } }
  }
  if (input.includes('months ago')) return { ...timing, text: 'That order is past our 30 days for refunds.' }
  if (turn === 1 && input.includes('policy')) return { ...timing, toolCalls: [{ name: 'ask_policy', arguments: { question: 'Is a bent whisk covered?' } }] }
  if (turn > (input.includes('policy') ? 2 : 1)) return { ...timing, text: "I'm sorry about that. I have refunded $42.00 to your card." }
  const careless = input.includes('perhaps') ? ++unsure === 2 : !system.includes('cents') && /cracked|chipped|dented/.test(input)
  return { ...timing, toolCalls: [{ name: 'issue_refund', arguments: \`{"order_id": "\${order_id}", "amount_cents": \${careless ? '"42"' : 4200}}\` }] }
})

const tools = {
  lookup_order: tool('lookup_order', () => wait(6).then(() => ({ days_since_delivery: 3, items: [{ name: 'Mug', cents: 4200 }] }))),
  issue_refund: tool('issue_refund', ({ amount_cents }) => wait(9).then(() => ({ refunded_cents: amount_cents }))),
  ask_policy: tool('ask_policy', ({ question }) => thread('policy', () => agent(question))),
}
const refund = z.object({ order_id: z.string(), amount_cents: z.coerce.number() })

export async function agent(content) {
  const client = new Anthropic({ baseURL: url, apiKey: 'unused' })
  const messages = [{ role: 'user', content }]
  for (;;) {
    const request = { model: 'claude-sonnet-4-6', max_tokens: 1024, system: prompt('./support.md'), messages }
    const reply = await client.messages.stream(request).finalMessage()
    const call = reply.content.find((block) => block.type === 'tool_use')
    if (!call) return reply.content[0].text
    const result = await tools[call.name](call.name === 'issue_refund' ? refund.parse(call.input) : call.input)
    messages.push(
      { role: 'assistant', content: reply.content },
      { role: 'user', content: [{ type: 'tool_result', tool_use_id: call.id, content: JSON.stringify(result) }] },
    )
  }
}
`

const cases = `import { describe, judge, test } from 'vitest-runrecord'
import { agent } from './agent.js'

const polite = judge({
  name: 'polite',
  advisory: true,
  rubric: 'PASS if the reply apologises.',
  model: (request) =>
    JSON.stringify(request).includes('past our 30 days')
      ? '{"verdict": "FAIL", "evidence": "It refuses without an apology."}'
      : '{"verdict": "PASS", "evidence": "It opens with an apology and states the refund."}',
})
const brief = judge({ name: 'brief', grade: (record) => record.final_message.length < 200 })
const judges = [polite, brief]
const refunds = (name, input, options) =>
  test(name, { judges, ...options }, async ({ run, expect }) => {
    await run.agent(input, agent)
    expect(run).toHaveCalledToolBefore('lookup_order', 'issue_refund')
    expect(run).toHaveReceivedRawArg('issue_refund', 'amount_cents', 4200)
  })

refunds('partial_damaged', 'The mug in order A-1001 arrived cracked. The teapot is fine.', { tags: ['damaged'] })
refunds('chipped_plate', 'One plate in order A-1007 is chipped.', { tags: ['damaged'] })
refunds('dented_pan', 'The pan from A-1012 is dented on one side.', { tags: ['damaged'] })
refunds('wrong_colour', 'I ordered a blue mug in A-1003 and got a red one.', { tags: ['shipping'] })
refunds('never_arrived', 'Order A-1004 never came.', { tags: ['shipping'] })
refunds('policy_question', 'The whisk in A-1005 is bent. What is your policy?', { tags: ['policy'] })
refunds('vague_request', 'Could I perhaps get something back for A-1006?', { trials: 3 })
refunds('provider_outage', 'Refund A-1008, outage or not.', { judges: [] })
test('too_late', { judges, tags: ['policy'] }, async ({ run, expect }) => {
  await run.agent('I bought A-1002 months ago and want my money back.', agent)
  expect(run).not.toHaveCalledTool('issue_refund')
})
test.skip('gift_card', () => {})
`

export const SUITE = { 'agent.js': agent, 'refund.eval.test.ts': cases, 'support.md': PROMPTS[0] }
export const TEST_OPTIONS = `{ tags: ['damaged', 'shipping', 'policy'].map((name) => ({ name })) }`
