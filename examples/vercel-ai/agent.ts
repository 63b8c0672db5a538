// An agent on the Vercel AI SDK. It imports nothing from vitest-runrecord.
import { createOpenAI } from '@ai-sdk/openai'
import { stepCountIs, streamText, tool } from 'ai'
import { z } from 'zod'

const FREE_SEATS = new Map([
  ['19:00', 2],
  ['20:30', 6],
])

const tools = {
  find_tables: tool({
    description: "Gives tonight's free seats, by time.",
    inputSchema: z.object({}),
    execute: async () => Object.fromEntries(FREE_SEATS),
  }),
  book_table: tool({
    description: 'Books a table for tonight.',
    // The coercion is what hides a wrong type from the handler: "4" and 4 both arrive as 4.
    inputSchema: z.object({ time: z.string(), guests: z.coerce.number().int() }),
    async execute({ time, guests }) {
      if (guests > (FREE_SEATS.get(time) ?? 0)) throw new Error(`There is no table for ${guests} at ${time}.`)
      return { booked: true, time, guests }
    },
  }),
}

/** Answers one guest's message. */
export async function bookingAgent(message: string, { signal }: { signal?: AbortSignal } = {}): Promise<string> {
  return streamText({
    model: createOpenAI()('gpt-5-mini'),
    system: 'You take bookings for a restaurant. Check the free seats first, and book the earliest table that fits.',
    prompt: message,
    tools,
    stopWhen: stepCountIs(10),
    abortSignal: signal,
  }).text
}
