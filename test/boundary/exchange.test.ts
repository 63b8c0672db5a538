// Real clients against a loopback model, recorded in this process.

import { createServer } from 'node:net'
import { createAnthropic } from '@ai-sdk/anthropic'
import Anthropic from '@anthropic-ai/sdk'
import { GoogleGenAI } from '@google/genai'
import { generateText } from 'ai'
import OpenAI from 'openai'
import { afterAll, expect, onTestFinished, test } from 'vitest'
import { inScope, rootScope } from '../../src/attempt/scope.js'
import { readRecord } from '../../src/store/record-file.js'
import { scriptedProvider } from '../../src/testing.js'
import { storedAttempt, watchTransports } from '../support/attempt.js'
import { keyOf } from '../support/leaks.js'
import { until } from '../support/until.js'

watchTransports()
const provider = await scriptedProvider(({ input }) =>
  input === 'Stall' ? { text: 'One mo', hang: true } : new Promise(() => {}),
)
afterAll(() => provider.close())

const client = { baseURL: provider.url, apiKey: 'none', maxRetries: 0 }
const asking = (content) => ({ model: 'm', max_tokens: 9, messages: [{ role: 'user' as const, content }] })
const post = (url, content, signal?) =>
  fetch(`${url}/v1/messages`, { method: 'POST', body: JSON.stringify({ ...asking(content), stream: true }), signal })

async function recorded(agent) {
  const attempt = storedAttempt()
  await inScope(rootScope(attempt), agent)
  attempt.close({ status: 'passed', error: null })
  return readRecord(attempt.folder)
}

test('a credential that a request hands to its provider is not stored', async () => {
  const quick = await scriptedProvider(['Hi'])
  onTestFinished(quick.close)
  const [token, inUrl, azure, hosted] = [1, 2, 3, 4].map(keyOf)
  const body = JSON.stringify({
    ...asking('Hi'),
    mcp_servers: [{ url: `https://mcp.example/sse?api_key=${inUrl}`, authorization_token: token }],
    data_sources: [{ parameters: { authentication: { type: 'api_key', key: azure }, index_name: 'orders-2024' } }],
    tools: [{ type: 'mcp', authorization: hosted }],
  })
  const record = await recorded(async () => (await fetch(`${quick.url}/v1/messages`, { method: 'POST', body })).text())
  const stored = JSON.stringify(record)
  expect([token, inUrl, azure, hosted, 'orders-2024'].filter((one) => stored.includes(one))).toEqual(['orders-2024'])
})

const TIMED_OUT = "Timed out: the caller's time limit passed before the reply began."

test.for(
  Object.entries({
    Anthropic: () => new Anthropic({ ...client, timeout: 50 }).messages.create(asking('Hi')),
    OpenAI: () => new OpenAI({ ...client, timeout: 50 }).chat.completions.create(asking('Hi')),
    Google: () =>
      new GoogleGenAI({ apiKey: 'none', httpOptions: { baseUrl: provider.url, timeout: 50 } }).models.generateContent({
        model: 'm',
        contents: 'Hi',
      }),
    Vercel: () => generateText({ model: createAnthropic(client)('m'), prompt: 'Hi', maxRetries: 0, timeout: 300 }),
    'AbortSignal.timeout': () => post(provider.url, 'Hi', AbortSignal.timeout(50)),
  }),
)('a time limit is told from a cancellation: %s', async ([, call]) => {
  const record = await recorded(() => expect(call()).rejects.toThrow())
  expect(record.llm_calls).toMatchObject([{ error: TIMED_OUT, http_status: null }])
})

test('a request that is sent again after a timeout is a retry, with or without a header that says so', async () => {
  const call = () => new OpenAI({ ...client, timeout: 20 }).chat.completions.create(asking('Hi'))
  const record = await recorded(() => expect(call().catch(call)).rejects.toThrow())
  expect(record.llm_calls).toMatchObject([{ error: TIMED_OUT, failed_tries: [{ error: TIMED_OUT, inferred: true }] }])
})

test.for([
  ['at once', (abort) => abort(), 'Cancelled by the caller before the reply ended.'],
  ['from a timer', (abort) => setTimeout(abort), "Timed out: the caller's time limit passed before the reply ended."],
  [
    'after a sleep',
    (abort) => new Promise((resolve) => setTimeout(resolve)).then(abort),
    'Cancelled by the caller before the reply ended.',
  ],
])('a stream that is aborted %s', async ([, when, error]) => {
  const record = await recorded(async () => {
    const stream = new Anthropic(client).messages.stream(asking('Stall'))
    stream.once('text', () => when(() => stream.abort()))
    await expect(stream.done()).rejects.toThrow()
  })
  expect(record.llm_calls).toMatchObject([{ error, http_status: 200 }])
})

test('a call that is still open when the record closes says so', async () => {
  const record = await recorded(async () => {
    post(provider.url, 'Late').catch(() => {})
    await until(() => provider.requests.some(({ input }) => input === 'Late'))
  })
  expect(record.llm_calls).toMatchObject([{ error: 'Cancelled by the caller: the case ended before the reply did.' }])
})

test('a status line in any language reaches the agent', async () => {
  const server = createServer((socket) =>
    socket.once('data', () => socket.end('HTTP/1.1 400 请求错误\r\ncontent-length: 2\r\nconnection: close\r\n\r\nNo')),
  )
  await new Promise((resolve) => server.listen(0, '127.0.0.1', resolve))
  onTestFinished(() => void server.close())
  const ask = async () => {
    const response = await post(`http://127.0.0.1:${server.address().port}`, 'Hi')
    return [response.statusText, response.clone().statusText, await response.text()]
  }
  const plain = await ask()
  const record = await recorded(async () => expect(await ask()).toEqual(plain))
  expect(record.llm_calls).toMatchObject([{ error: 'HTTP 400: No' }])
})

test('a key of zeros leaves the numbers in a record whole', async () => {
  const call = () =>
    new Anthropic({ ...client, apiKey: '0000000000', timeout: 20 }).messages.create({
      ...asking('Hi'),
      temperature: 0.1 + 0.2,
    })
  expect((await recorded(() => call().catch(() => {}))).temperature).toBe(0.1 + 0.2)
})
