// Source text for scratch projects.

/** `agent.ts`: `ask` makes one model call with no SDK, and `loop` is a tool loop on the real Anthropic SDK. */
export const AGENT = `
export async function ask(url, content, more = {}) {
  const body = JSON.stringify({ model: 'claude-haiku-4-5', max_tokens: 50, messages: [{ role: 'user', content }], ...more })
  const reply = await (await fetch(url + '/v1/messages', { method: 'POST', body })).json()
  if (reply.error) throw new Error(reply.error.message)
  return reply.content[0].text
}

export async function loop(url, handlers, { input = 'Hi', stream = true, client = {}, ...more } = {}) {
  const { default: Anthropic } = await import('@anthropic-ai/sdk')
  const { messages: api } = new Anthropic({ baseURL: url, apiKey: 'test', ...client })
  const messages = [{ role: 'user', content: input }]
  for (;;) {
    const request = { model: 'claude-haiku-4-5', max_tokens: 100, messages, ...more }
    const { content } = await (stream ? api.stream(request).finalMessage() : api.create(request))
    const calls = content.filter((block) => block.type === 'tool_use')
    if (calls.length === 0) return content[0].text
    const results = calls.map(async ({ id, name, input }) => {
      try {
        const result = await handlers[name](input)
        return { type: 'tool_result', tool_use_id: id, content: typeof result === 'string' ? result : 'done' }
      } catch (error) {
        return { type: 'tool_result', tool_use_id: id, content: error.message, is_error: true }
      }
    })
    messages.push({ role: 'assistant', content }, { role: 'user', content: await Promise.all(results) })
  }
}
`

/** The imports that most scratch eval files start with. */
export const IMPORTS = `import { setTimeout as sleep } from 'node:timers/promises'
import { afterAll, beforeAll, vi } from 'vitest'
import * as api from 'vitest-runrecord'
import { scriptedProvider } from 'vitest-runrecord/testing'
import { ask, loop } from './agent'
const { test, describe, expect, tool, prompt, dataset } = api
const URL_ = process.env.MODEL_URL
`
