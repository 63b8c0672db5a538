// An agent whose tools read and write a SQLite database. It imports nothing from vitest-runrecord.
import { readFileSync } from 'node:fs'
import { createOpenAI } from '@ai-sdk/openai'
import { generateText, stepCountIs, tool } from 'ai'
import { z } from 'zod'
import { query } from './database.js'

const tools = {
  lookup_order: tool({
    description: 'Gives an order, with what has been refunded on it.',
    inputSchema: z.object({ order_id: z.string() }),
    async execute({ order_id }) {
      const [order] = query('SELECT * FROM orders WHERE id = ?', order_id)
      if (!order) throw new Error(`There is no order ${order_id}.`)
      return order
    },
  }),
  issue_refund: tool({
    description: 'Pays money back.',
    inputSchema: z.object({ order_id: z.string(), cents: z.number().int() }),
    execute: async ({ order_id, cents }) =>
      query('UPDATE orders SET refunded_cents = refunded_cents + ? WHERE id = ? RETURNING *', cents, order_id)[0],
  }),
  delete_order: tool({
    description: 'Removes an order for good.',
    inputSchema: z.object({ order_id: z.string() }),
    execute: async ({ order_id }) => query('DELETE FROM orders WHERE id = ? RETURNING id', order_id),
  }),
}

/** Answers one customer's message. */
export async function supportAgent(message: string, { signal }: { signal?: AbortSignal } = {}): Promise<string> {
  const { text } = await generateText({
    model: createOpenAI().chat('gpt-5-mini'),
    system: readFileSync(new URL('support.md', import.meta.url), 'utf8').replaceAll('\r\n', '\n'),
    prompt: message,
    tools,
    stopWhen: stepCountIs(10),
    abortSignal: signal,
  })
  return text
}
