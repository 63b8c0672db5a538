import Anthropic from '@anthropic-ai/sdk'
import { BedrockRuntimeClient, ConverseCommand, ConverseStreamCommand } from '@aws-sdk/client-bedrock-runtime'
import { GoogleGenAI } from '@google/genai'
import { Ollama } from 'ollama'
import OpenAI from 'openai'
import { afterEach, describe, expect, onTestFinished, test, vi } from 'vitest'
import { scriptedProvider } from '../../src/testing.js'

afterEach(() => vi.unstubAllEnvs())

async function start(script) {
  const provider = await scriptedProvider(script)
  onTestFinished(provider.close)
  return provider
}

async function collect(stream) {
  const all = []
  for await (const each of stream) all.push(each)
  return all
}

const user = { role: 'user', content: 'Refund me' }
const system = 'Be brief'
const model = 'asked:1'

// Each client sends one request, and gives what its SDK made of the reply and the history to go on from.
const clients = {
  async 'anthropic-messages'({ url }, stream, history = [user]) {
    const { messages } = new Anthropic({ baseURL: url, apiKey: 'k', maxRetries: 0 })
    const body = { model, max_tokens: 9, system, messages: history }
    const { content, usage, stop_reason } = await (stream
      ? messages.stream(body).finalMessage()
      : messages.create(body))
    const [thinking, text, call] = ['thinking', 'text', 'tool_use'].map((type) =>
      content.find((block) => block.type === type),
    )
    const result = { role: 'user', content: [{ type: 'tool_result', tool_use_id: call?.id, content: 'paid' }] }
    return {
      seen: [thinking?.thinking, text?.text, call?.name, call?.input],
      tokens: [usage.input_tokens + usage.cache_read_input_tokens, usage.output_tokens],
      stop: stop_reason,
      history: [user, { role: 'assistant', content }, result],
    }
  },
  async 'openai-chat'({ env }, stream, history = [{ role: 'system', content: system }, user]) {
    const { completions } = new OpenAI({ baseURL: env.OPENAI_BASE_URL, apiKey: 'k', maxRetries: 0 }).chat
    const body = { model, messages: history }
    let reasoning = ''
    const { choices, usage } = await (stream
      ? completions
          .stream({ ...body, stream_options: { include_usage: true } })
          .on('chunk', (chunk) => {
            reasoning += chunk.choices[0]?.delta.reasoning_content ?? ''
          })
          .finalChatCompletion()
      : completions.create(body))
    const [{ message, finish_reason }] = choices
    const call = message.tool_calls?.[0]
    return {
      seen: [
        reasoning || message.reasoning_content,
        message.content,
        call?.function.name,
        call && JSON.parse(call.function.arguments),
      ],
      tokens: [usage?.prompt_tokens, usage?.completion_tokens],
      stop: finish_reason,
      history: [...history, message, { role: 'tool', tool_call_id: call?.id, content: 'paid' }],
    }
  },
  async 'openai-responses'({ env }, stream, history = { input: user.content }) {
    const { responses } = new OpenAI({ baseURL: env.OPENAI_BASE_URL, apiKey: 'k', maxRetries: 0 })
    const body = { model, instructions: system, ...history }
    const reply = await (stream ? responses.stream(body).finalResponse() : responses.create(body))
    const [reasoning, message, call] = ['reasoning', 'message', 'function_call'].map((type) =>
      reply.output.find((item) => item.type === type),
    )
    return {
      seen: [reasoning?.summary[0].text, message?.content[0].text, call?.name, call && JSON.parse(call.arguments)],
      tokens: [reply.usage?.input_tokens, reply.usage?.output_tokens],
      stop: reply.incomplete_details?.reason,
      history: {
        previous_response_id: reply.id,
        input: [{ type: 'function_call_output', call_id: call?.call_id, output: 'paid' }],
      },
    }
  },
  async gemini({ url }, stream, history = [{ role: 'user', parts: [{ text: user.content }] }]) {
    const { models } = new GoogleGenAI({ apiKey: 'k', vertexai: false, httpOptions: { baseUrl: url } })
    const body = { model, contents: history, config: { systemInstruction: system } }
    const chunks = stream
      ? await collect(await models.generateContentStream(body))
      : [await models.generateContent(body)]
    const parts = chunks.flatMap((chunk) => chunk.candidates?.[0].content.parts ?? [])
    const text = (thought) => parts.map((part) => (part.thought === thought ? part.text : '')).join('')
    const call = parts.find((part) => part.functionCall)?.functionCall
    const { usageMetadata: usage, candidates } = chunks.at(-1)
    const functionResponse = { name: 'refund', response: { output: 'paid' } }
    return {
      seen: [text(true), text(undefined), call?.name, call?.args],
      tokens: [usage?.promptTokenCount, usage?.candidatesTokenCount],
      stop: candidates?.[0].finishReason,
      history: [...history, { role: 'model', parts }, { role: 'user', parts: [{ functionResponse }] }],
    }
  },
  async 'bedrock-converse'({ url }, stream, history = [{ role: 'user', content: [{ text: user.content }] }]) {
    const credentials = { accessKeyId: 'k', secretAccessKey: 'k' }
    const client = new BedrockRuntimeClient({
      endpoint: url,
      region: 'us-east-1',
      defaultsMode: 'standard',
      maxAttempts: 1,
      credentials,
    })
    const body = { modelId: model, system: [{ text: system }], messages: history }
    const { output, usage, stopReason } = stream
      ? assemble(await collect((await client.send(new ConverseStreamCommand(body))).stream))
      : await client.send(new ConverseCommand(body))
    const { reasoningContent, text, toolUse } = Object.assign({}, ...output.message.content)
    const toolResult = { toolUseId: toolUse?.toolUseId, content: [{ text: 'paid' }] }
    return {
      seen: [reasoningContent?.reasoningText.text, text, toolUse?.name, toolUse?.input],
      tokens: [usage && usage.inputTokens + usage.cacheReadInputTokens, usage?.outputTokens],
      stop: stopReason,
      history: [...history, output.message, { role: 'user', content: [{ toolResult }] }],
    }
  },
  async 'ollama-chat'({ url }, stream, history = [{ role: 'system', content: system }, user]) {
    const reply = await new Ollama({ host: url }).chat({ model, messages: history, stream })
    const chunks = stream ? await collect(reply) : [reply]
    const [thinking, content] = ['thinking', 'content'].map((key) => chunks.map((chunk) => chunk.message[key]).join(''))
    const call = chunks.flatMap((chunk) => chunk.message.tool_calls ?? [])[0]?.function
    const last = chunks.at(-1)
    return {
      seen: [thinking, content, call?.name, call?.arguments],
      tokens: [last.prompt_eval_count, last.eval_count],
      stop: last.done_reason,
      history: [...history, { role: 'assistant', content }, { role: 'tool', content: 'paid' }],
    }
  },
}

function assemble(events) {
  const { contentBlockStart, messageStop, metadata } = Object.assign({}, ...events)
  const joined = (pick) => events.map((event) => pick(event.contentBlockDelta?.delta ?? {})).join('')
  const content = [
    { reasoningContent: { reasoningText: { text: joined((delta) => delta.reasoningContent?.text) } } },
    { text: joined((delta) => delta.text) },
  ]
  const input = joined((delta) => delta.toolUse?.input)
  if (input) content.push({ toolUse: { ...contentBlockStart.start.toolUse, input: JSON.parse(input) } })
  return { output: { message: { role: 'assistant', content } }, ...messageStop, ...metadata }
}

const reasoning = 'The mug is cracked, so refund it.'
const text = 'Sorry about that 😀😀😀😀😀😀😀\n"one" moment'

describe.each(Object.entries(clients))('%s', (protocol, ask) => {
  describe.each([false, true])('streamed: %s', (streamed) => {
    test('holds a conversation', async () => {
      const toolCalls = [{ name: 'refund', arguments: '{"amount": "42",\n\n"note": "é"}' }]
      const usage = { input: 7, cacheRead: 4, output: 5 }
      const provider = await start([
        { reasoning, text, toolCalls, usage },
        { text: 'Done', stopReason: 'cut_short' },
      ])
      const first = await ask(provider, streamed)
      expect(first).toMatchObject({ seen: [reasoning, text, 'refund', { amount: '42', note: 'é' }], tokens: [11, 5] })
      const second = await ask(provider, streamed, first.history)
      expect([second.seen[1], second.stop]).toEqual(['Done', 'cut_short'])
      const common = { protocol, model, streamed, system, input: user.content, lastUser: user.content, aborted: false }
      expect(provider.requests).toMatchObject([
        { ...common, index: 0, turn: 0, toolResults: [] },
        { ...common, index: 1, turn: 1, toolResults: [expect.stringContaining('paid')] },
      ])
    })

    test('can leave out usage', async () => {
      const { seen, tokens } = await ask(await start([{ text, usage: null }]), streamed)
      expect([seen[1], tokens[1]]).toEqual([text, undefined])
    })

    test('sends an HTTP error that the SDK understands', async () => {
      await expect(ask(await start([{ status: 400, error: 'Too long' }]), streamed)).rejects.toThrow('Too long')
    })

    test('drops the connection', async () => {
      const provider = await start([{ text, cutOff: true }])
      await expect(ask(provider, streamed)).rejects.toThrow()
      expect(provider.requests).toMatchObject([{ aborted: false }])
    })
  })

  test('fails inside a stream', async () => {
    const provider = await start([{ text, streamError: 'Overloaded', chunkDelayMs: 2 }])
    await expect(ask(provider, true)).rejects.toMatchObject({ message: expect.stringContaining('Overloaded') })
  })
})

test('env gives each SDK its address', async () => {
  const provider = await start(['Hi'])
  for (const [name, value] of Object.entries(provider.env)) vi.stubEnv(name, value)
  expect(new Anthropic().baseURL).toBe(provider.url)
  expect(new OpenAI().baseURL).toBe(`${provider.url}/v1`)
  expect(new GoogleGenAI({ vertexai: false }).apiClient.getBaseUrl()).toBe(provider.url)
  // Stopped once the address is resolved, before anything is sent.
  const handle = ({ hostname, port }) => Promise.reject(new Error(`http://${hostname}:${port}`))
  const credentials = { accessKeyId: 'k', secretAccessKey: 'k' }
  const bedrock = new BedrockRuntimeClient({ requestHandler: { handle }, defaultsMode: 'standard', credentials })
  await expect(bedrock.send(new ConverseCommand({ modelId: model }))).rejects.toThrow(provider.url)
})
