import { createAnthropic } from '@ai-sdk/anthropic'
import { createOpenAI } from '@ai-sdk/openai'
import Anthropic from '@anthropic-ai/sdk'
import { betaZodTool } from '@anthropic-ai/sdk/helpers/beta/zod'
import { ChatAnthropic } from '@langchain/anthropic'
import { BaseLanguageModel } from '@langchain/core/language_models/base'
import { ChatOpenAI } from '@langchain/openai'
import { Agent, tool as agentTool, OpenAIProvider, Runner, setTracingDisabled } from '@openai/agents'
import { generateText, stepCountIs, streamText } from 'ai'
import { createAgent, tool as langchainTool } from 'langchain'
import { describe, expect, onTestFinished, test, vi } from 'vitest'
import { z } from 'zod'
import { scriptedProvider } from '../../src/testing.js'

setTracingDisabled(true)
for (const name of ['LANGSMITH_TRACING', 'LANGCHAIN_TRACING_V2']) vi.stubEnv(name, 'false')

// Streaming LangChain fetches a tokeniser from the web; nothing but the provider may be reached.
vi.spyOn(BaseLanguageModel.prototype, 'getNumTokens').mockResolvedValue(1)
const send = fetch
vi.stubGlobal('fetch', async (to, init) =>
  new URL(to.url ?? to).hostname === '127.0.0.1' ? send(to, init) : Response.json({}, { status: 404 }),
)

const schema = z.object({ amount: z.coerce.number() })
const about = { name: 'refund', description: 'Pays money back' }
const refund = async ({ amount }) => `paid ${amount}`
const system = 'Be brief'
const model = 'scripted'
const at = (url) => ({ baseURL: `${url}/v1`, apiKey: 'k' })

const vercel = (modelAt) => async (url, stream, prompt) => {
  const tools = { refund: { inputSchema: schema, execute: refund } }
  const options = { model: modelAt(url), system, prompt, maxOutputTokens: 99, stopWhen: stepCountIs(5), tools }
  return (stream ? streamText(options) : await generateText(options)).text
}

const openaiAgents = (useResponses) => async (url, stream, input) => {
  const runner = new Runner({ modelProvider: new OpenAIProvider({ ...at(url), useResponses }), tracingDisabled: true })
  const tools = [agentTool({ ...about, parameters: schema, execute: refund })]
  const result = await runner.run(new Agent({ name: 'support', model, instructions: system, tools }), input, { stream })
  await result.completed
  return result.finalOutput
}

const langchain = (modelAt) => async (url, streaming, content) => {
  const tools = [langchainTool(refund, { ...about, schema })]
  const agent = createAgent({ model: modelAt(url, { model, apiKey: 'k', streaming }), systemPrompt: system, tools })
  return (await agent.invoke({ messages: [{ role: 'user', content }] })).messages.at(-1).text
}

const agents = {
  async 'Anthropic tool runner'(url, stream, content) {
    const { beta } = new Anthropic({ baseURL: url, apiKey: 'k' })
    const tools = [betaZodTool({ ...about, inputSchema: schema, run: refund })]
    const messages = [{ role: 'user', content }]
    return (await beta.messages.toolRunner({ model, max_tokens: 99, system, stream, tools, messages })).content[0].text
  },
  'Vercel on Anthropic': vercel((url) => createAnthropic(at(url))(model)),
  'Vercel on Chat Completions': vercel((url) => createOpenAI(at(url)).chat(model)),
  'Vercel on Responses': vercel((url) => createOpenAI(at(url)).responses(model)),
  'OpenAI Agents on Chat Completions': openaiAgents(false),
  'OpenAI Agents on Responses': openaiAgents(true),
  'LangChain on Anthropic': langchain((url, fields) => new ChatAnthropic({ ...fields, anthropicApiUrl: url })),
  'LangChain on Chat Completions': langchain((url, fields) => new ChatOpenAI({ ...fields, configuration: at(url) })),
  'LangChain on Responses': langchain(
    (url, fields) => new ChatOpenAI({ ...fields, configuration: at(url), useResponsesApi: true }),
  ),
}

const call = (amount) => ({ name: 'refund', arguments: `{"amount": ${amount}}` })
const script = ({ turn, input, toolResults }) =>
  [
    { reasoning: 'Two items.', text: 'One moment.', toolCalls: [call('"42"'), call('7.0')] },
    { toolCalls: [call(1)] },
    `${input}: ${toolResults}`,
  ][turn]

describe.each(Object.entries(agents))('%s', (_name, agent) => {
  test.each([false, true])('runs three conversations at once, streamed: %s', async (streamed) => {
    const provider = await scriptedProvider(script)
    onTestFinished(provider.close)
    const inputs = ['a', 'b', 'c']
    const outputs = await Promise.all(inputs.map((input) => agent(provider.url, streamed, input)))
    expect(outputs).toEqual(inputs.map((input) => `${input}: paid 42,paid 7,paid 1`))
    expect(provider.requests).toMatchObject(Array(9).fill({ system, streamed }))
  })
})
