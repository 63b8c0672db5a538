// A support agent that talks, on real SDKs and a scripted model. Its cases hold all that a record can.
const agent = `import { createOpenAI } from '@ai-sdk/openai'
import { embed, generateText, stepCountIs, tool } from 'ai'
import { scriptedProvider } from 'vitest-runrecord/testing'
import { z } from 'zod'

const CUSTOMER = ['My mug arrived cracked.', 'It is order <b>A-1001</b>.', '###STOP### I got my money back.']
export const { url } = await scriptedProvider(({ model, input, lastUser, body, path }) => {
  if (path.endsWith('/embeddings'))
    return { raw: '{"data":[{"embedding":[1]}],"usage":{"prompt_tokens":9000,"total_tokens":9000}}', contentType: 'application/json' }
  const reply = (more) => ({ usage: { input: 900 + body.messages.length * 60, output: 30 }, delayMs: 12, ...more })
  const call = (name) => reply({ toolCalls: [{ name, arguments: { order_id: 'A-1001' } }] })
  if (model === 'gpt-4o-mini') return reply({ text: CUSTOMER[input.split('{"you":').length - 1] })
  if (lastUser.includes('outage')) return { status: 400, error: 'Your credit balance is too low.' }
  if (lastUser.includes('tunnel')) return { raw: '{"choices": [{"mess', contentType: 'application/json' }
  const last = body.messages.at(-1)
  if (last.role === 'user') {
    if (lastUser.includes('Close')) return call('delete_account')
    if (lastUser.includes('voucher')) return call('send_voucher')
    return lastUser.includes('A-1001') ? call('lookup_order') : reply({ text: 'I am sorry. Which order was it?' })
  }
  if (last.content.includes('cents')) return call('issue_refund')
  return reply({ text: last.content.includes('refunded') ? 'I have refunded $42.00.' : 'That is all that I can do.' })
})
const openai = createOpenAI({ baseURL: url + '/v1', apiKey: 'none' })
export const db = { refunds: [] }
const toolOf = (execute, more) => tool({ inputSchema: z.object({ order_id: z.string() }), execute, ...more })
const tools = {
  lookup_order: toolOf(async () => ({ item: 'Mug', cents: 4200 })),
  issue_refund: toolOf(async ({ order_id }) => ({ refunded: db.refunds.push({ order_id, cents: 4200 }) })),
  delete_account: toolOf(async () => 'deleted'),
  send_voucher: toolOf(async () => 'sent', { needsApproval: true }),
}
const ask = (messages, model = 'gpt-4o') =>
  generateText({ model: openai.chat(model), system: 'You are the support agent of a shop.', tools, messages, maxRetries: 0, stopWhen: stepCountIs(5) })

/** It keeps only what was said, so each turn starts a new history. */
export const agent = async (content, { history = [] } = {}) => (await ask([...history, { role: 'user', content }])).text
export const ownModel = async (content) => (await ask([{ role: 'user', content }], 'shop-tuned-7b')).text
export const customer = async (prompt) => (await generateText({ model: openai.chat('gpt-4o-mini'), prompt })).text
export const search = (value) => embed({ model: openai.embedding('text-embedding-3-small'), value })
export function carefulAgent() {
  const messages = []
  let approvalId
  return async (content) => {
    const answer = [{ type: 'tool-approval-response', approvalId, approved: content === 'Yes' }]
    messages.push(approvalId ? { role: 'tool', content: answer } : { role: 'user', content })
    const result = await ask(messages)
    messages.push(...result.response.messages)
    approvalId = result.content.find((part) => part.type === 'tool-approval-request')?.approvalId
    return approvalId ? 'May I send a voucher?' : result.text
  }
}
`

const cases = `import * as agents from '@openai/agents'
import { simulatedUser, test } from 'vitest-runrecord'
import { agent, carefulAgent, customer, db, ownModel, search, url } from './agent.js'

test('simulated', async ({ run, expect }) => {
  run.mockTool('lookup_order', () => ({ item: 'Mug', cents: 4200 }))
  await run.state('refunds', () => db.refunds)
  await run.converse(agent, { user: simulatedUser({ model: customer, goal: 'Get a refund for a mug.', persona: 'Brief.' }) })
  expect(await run.state('refunds', () => db.refunds)).toHaveLength(1)
  expect(run.turn(1)).not.toHaveCalledTool('issue_refund')
})
test('recorded', { tools: { lookup_order: 'auto', issue_refund: 'auto' } }, ({ run }) => run.agent('Refund A-1001.', agent))
test('denied', { tools: { 'delete_*': 'deny' } }, async ({ run, expect }) => {
  await run.agent('Close my account.', agent)
  expect(run).not.toHaveCalledTool('delete_account')
})
test('approval', ({ run }) => run.converse(carefulAgent(), { user: ['Can I have a voucher?', 'Yes'] }))
test('outage', ({ run }) => run.converse(agent, { user: ['Hello', 'Is there an outage?'] }))
test('unpriced', ({ run }) => run.agent('Hello', (text) => search(text).then(() => ownModel(text))))
test('handoff', ({ run }) => {
  agents.setTracingDisabled(true)
  const modelProvider = new agents.OpenAIProvider({ baseURL: url + '/v1', apiKey: 'none', useResponses: false })
  const billing = new agents.Agent({ name: 'billing', model: 'gpt-4o' })
  const handoffs = [agents.handoff(billing, { toolNameOverride: 'lookup_order' })]
  const triage = new agents.Agent({ name: 'triage', model: 'gpt-4o', handoffs })
  return run.agent('Where is A-1001?', async (text) => (await new agents.Runner({ modelProvider }).run(triage, text)).finalOutput)
})
test('gap', ({ run }) => run.agent('Refund my mug, in a tunnel.', (text) => agent(text).catch(() => 'Done.')))
`

export const TALK_SUITE = { 'agent.js': agent, 'talk.eval.test.ts': cases }
