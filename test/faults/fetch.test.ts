// Whatever is sent and whatever comes back, a recorded call is the same to both ends as one that is not recorded.

import { createServer } from 'node:http'
import { afterAll, expect, test } from 'vitest'
import { inScope, rootScope } from '../../src/attempt/scope.js'
import { recordSchema } from '../../src/record/schema.js'
import { itemsOf } from '../../src/store/items.js'
import { readRecord } from '../../src/store/record-file.js'
import { validationError } from '../../src/store/shape.js'
import { readMessages, systemText } from '../../src/wire/messages.js'
import { offeredTools } from '../../src/wire/tool-definitions.js'
import { storedAttempt, watchTransports } from '../support/attempt.js'
import { seeded } from '../support/random.js'
import { replies } from '../wire/bodies.js'
import { DAMAGE, reshape } from './damage.js'

const ROUNDS = Number(process.env.FUZZ_ROUNDS ?? 30)
const user = { role: 'user', content: 'Hi' }
const call = { id: 'c', function: { name: 'refund', arguments: '{}' } }
const tools = [{ type: 'function', function: { name: 'refund', parameters: { type: 'object' } } }]
const chat = {
  model: 'm',
  temperature: 0,
  seed: 1,
  tools,
  messages: [
    { role: 'system', content: 'S' },
    user,
    { role: 'assistant', tool_calls: [call] },
    { role: 'tool', tool_call_id: 'c', content: 'ok' },
  ],
}
const REQUESTS = {
  'anthropic-messages': [
    '/v1/messages',
    {
      model: 'claude-haiku-4-5',
      max_tokens: 9,
      system: [{ type: 'text', text: 'S' }],
      tools: [{ name: 'refund', input_schema: {} }],
      messages: [
        user,
        { role: 'assistant', content: [{ type: 'tool_use', id: 'c', name: 'refund', input: {} }] },
        {
          role: 'user',
          content: [{ type: 'tool_result', tool_use_id: 'c', is_error: true, content: [{ type: 'text', text: 'no' }] }],
        },
      ],
    },
  ],
  'openai-chat': ['/v1/chat/completions', chat],
  'ollama-chat': ['/api/chat', { ...chat, options: { temperature: 0 } }],
  'openai-responses': [
    '/v1/responses',
    {
      model: 'gpt-4o',
      instructions: 'S',
      previous_response_id: 'r',
      tools: [{ type: 'function', name: 'refund' }],
      input: [
        user,
        { type: 'function_call', call_id: 'c', ...call.function },
        { type: 'function_call_output', call_id: 'c', output: 'ok' },
      ],
    },
  ],
  gemini: [
    '/v1beta/models/m:generateContent',
    {
      systemInstruction: { parts: [{ text: 'S' }] },
      generationConfig: { temperature: 0 },
      tools: [{ functionDeclarations: [{ name: 'refund' }] }],
      contents: [
        { role: 'model', parts: [{ functionCall: { name: 'refund', args: {} } }] },
        {
          role: 'user',
          parts: [{ text: 'Hi' }, { functionResponse: { id: 'c', name: 'refund', response: { error: 'no' } } }],
        },
      ],
    },
  ],
  'bedrock-converse': [
    '/model/m/converse',
    {
      system: [{ text: 'S' }],
      inferenceConfig: { maxTokens: 9 },
      toolConfig: { tools: [{ toolSpec: { name: 'refund', inputSchema: { json: {} } } }] },
      messages: [
        { role: 'assistant', content: [{ toolUse: { toolUseId: 'c', name: 'refund', input: {} } }] },
        {
          role: 'user',
          content: [{ text: 'Hi' }, { toolResult: { toolUseId: 'c', status: 'error', content: [{ json: {} }] } }],
        },
      ],
    },
  ],
}

const state = { reply: undefined, received: undefined }
const server = createServer({ keepAliveTimeout: 0 }, async (request, response) => {
  const body = Buffer.concat(await request.toArray()).toString('latin1')
  state.received = { url: request.url, headers: request.headers, body }
  response.writeHead(state.reply.status, { 'content-type': state.reply.type }).end(state.reply.body)
})
await new Promise((resolve) => server.listen(0, '127.0.0.1', resolve))
afterAll(() => server.close().closeAllConnections())
const plain = globalThis.fetch
watchTransports()

async function outcome(send, path, init) {
  state.received = undefined
  try {
    const response = await send(`http://127.0.0.1:${server.address().port}${path}`, { method: 'POST', ...init })
    const body = Buffer.from(await response.arrayBuffer()).toString('latin1')
    return { status: response.status, type: response.headers.get('content-type'), body, received: state.received }
  } catch (error) {
    return { thrown: String(error) }
  }
}

function garble(bytes, random) {
  const swap = (colon) => (random.int(6) === 0 ? `":${JSON.stringify(reshape(null, random))},"old":` : colon)
  const ways = [
    () => bytes,
    () => bytes.toString().replace(/(?<!\\)":/g, swap),
    () => Buffer.from(Array.from({ length: random.int(99) }, () => random.int(256))),
    () => random.pick([DAMAGE.empty, DAMAGE.truncated, DAMAGE.corrupt])(bytes, random),
  ]
  return random.pick(ways)()
}

test.for(replies('Hi', '{"cents": 42}').map((reply, seed) => ({ ...reply, seed })))(
  '$protocol as $framing',
  async ({ protocol, body, seed }) => {
    const random = seeded(seed)
    const [path, request] = REQUESTS[protocol]
    const attempt = storedAttempt()
    for (let round = 0; round < ROUNDS; round++) {
      const sent = JSON.stringify(reshape(reshape(request, random), random))
      const init = { body: round % 5 ? sent : garble(Buffer.from(sent.padEnd(20)), random) }
      const url = round % 10 ? path : path.replace(/\/m\b/, '/%E0%A4%A')
      const type = random.pick(['application/json', 'text/event-stream', ';;'])
      state.reply = {
        status: random.pick([200, 200, 200, 200, 204, 304, 400, 500, 799]),
        type,
        body: garble(body, random),
      }
      const recorded = await inScope(rootScope(attempt), () => outcome(fetch, url, init))
      expect(recorded, `round ${round}: ${init.body}`).toEqual(await outcome(plain, url, init))
    }
    attempt.close({ status: 'passed', error: null })
    const record = readRecord(attempt.folder)
    expect(record.llm_calls.length).toBeGreaterThan(ROUNDS / 3)
    expect(record.warnings.filter((warning) => /could not be (?:recorded|decoded)/.test(warning))).toEqual([])
    expect(recordSchema.safeParse(record).error).toBeUndefined()
    for (const call of record.llm_calls) {
      expect(validationError('item', itemsOf({ ...record, llm_calls: [call] }, null)[0])).toBeUndefined()
      const texts = [
        systemText(call.system) ?? '',
        ...readMessages(call.request_messages).map(({ text }) => text),
        ...offeredTools(call.tools).map(({ name }) => name),
      ]
      expect(texts.filter((text) => typeof text !== 'string')).toEqual([])
    }
    expect(Object.keys(Object.prototype)).toEqual([])
  },
)
