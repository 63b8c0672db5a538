// A support agent that is a server, with a SQLite database. It imports nothing from vitest-runrecord.
import { createServer } from 'node:http'
import { json } from 'node:stream/consumers'
import { createOpenAI } from '@ai-sdk/openai'
import { generateText, stepCountIs, tool } from 'ai'
import sqlite from 'node-sqlite3-wasm'
import { z } from 'zod'

const database = new sqlite.Database()
database.exec(`
  CREATE TABLE orders (id TEXT PRIMARY KEY, item TEXT, cents INTEGER, refunded_cents INTEGER);
  INSERT INTO orders VALUES ('A-1001', 'mug', 4200, 0), ('A-1002', 'teapot', 8900, 0);
`)
const orderOf = (id) => database.get('SELECT * FROM orders WHERE id = ?', id)

const tools = {
  lookup_order: tool({
    description: 'Gives an order.',
    inputSchema: z.object({ order_id: z.string() }),
    execute: async ({ order_id }) => orderOf(order_id),
  }),
  issue_refund: tool({
    description: 'Pays money back. The customer is asked to confirm.',
    inputSchema: z.object({ order_id: z.string(), cents: z.number().int() }),
    needsApproval: true,
    execute: async ({ order_id, cents }) =>
      database.get('UPDATE orders SET refunded_cents = refunded_cents + ? WHERE id = ? RETURNING *', [cents, order_id]),
  }),
}

const chats = new Map()

async function answer({ chat, message }) {
  const { messages = [], asked = [] } = chats.get(chat) ?? {}
  const approved = /^yes\b/i.test(message)
  const decisions = asked.map(({ approvalId }) => ({ type: 'tool-approval-response', approvalId, approved }))
  messages.push(asked.length > 0 ? { role: 'tool', content: decisions } : { role: 'user', content: message })
  const { text, content, response } = await generateText({
    model: createOpenAI().chat('gpt-5-mini'),
    system: 'You are the support agent of a shop. Look the order up, and refund a damaged item in full.',
    messages,
    tools,
    stopWhen: stepCountIs(10),
  })
  const requests = content.filter(({ type }) => type === 'tool-approval-request')
  chats.set(chat, { messages: [...messages, ...response.messages], asked: requests })
  const cents = requests.reduce((sum, { toolCall }) => sum + toolCall.input.cents, 0)
  return requests.length > 0 ? `Shall I refund $${(cents / 100).toFixed(2)}? Answer yes or no.` : text
}

createServer(async (request, response) => {
  try {
    const id = /^\/orders\/(.+)/.exec(request.url)?.[1]
    response.end(JSON.stringify(id ? orderOf(id) : await answer(await json(request))))
  } catch (error) {
    response.writeHead(500).end(JSON.stringify(error.message))
  }
}).listen(process.env.PORT ?? 3000, '127.0.0.1')
