import { expect, test } from 'vitest'
import { isTooDeep } from '../../src/json/raw.js'
import { mayReachProvider, recognise } from '../../src/wire/protocols.js'
import { protocolNamed } from './bodies.js'

const messages = [{ role: 'user', content: 'hi' }]
const post = (path, body) =>
  recognise({
    method: 'POST',
    url: new URL(path, 'http://localhost'),
    headers: [],
    body: typeof body === 'string' ? body : JSON.stringify(body),
  })
const cloud = { anthropic_version: 'v', messages, max_tokens: 5 }

test.for([
  [
    '/gateway/v1/messages?beta=true',
    { model: 'm', messages, system: 's', temperature: 0 },
    'anthropic-messages',
    { system: 's', temperature: 0, settings: { temperature: 0 }, streamed: false },
  ],
  [
    '/v1/messages',
    { model: 'm', messages, thread: { type: 'continue', previous_message_id: 'msg_1' } },
    'anthropic-messages',
    { continues: 'msg_1' },
  ],
  [
    '/v1/messages',
    { model: 'm', messages, diagnostics: { previous_message_id: 'msg_1' } },
    'anthropic-messages',
    { continues: null },
  ],
  [
    '/v1/projects/p/publishers/anthropic/models/c@1:streamRawPredict',
    { ...cloud, stream: true },
    'anthropic-messages',
    { requested_model: 'c@1', streamed: true },
  ],
  [
    '/model/a.c-v1%3A0/invoke-with-response-stream',
    cloud,
    'anthropic-messages',
    { requested_model: 'a.c-v1:0', streamed: true, max_tokens: 5 },
  ],
  ['/model/100%/invoke', cloud, 'anthropic-messages', { requested_model: '100%', streamed: false }],
  [
    '/openai/deployments/d/chat/completions',
    { messages: [{ role: 'developer', content: 's' }], functions: [{ name: 'f' }], max_completion_tokens: 3, seed: 1 },
    'openai-chat',
    { requested_model: 'd', system: 's', tools: [{ name: 'f' }], max_tokens: 3, seed: 1 },
  ],
  [
    '/v1/responses',
    { model: 'm', input: 'hi', instructions: 's', previous_response_id: 'r' },
    'openai-responses',
    { messages, system: 's', continues: 'r' },
  ],
  ['/v1/responses', { prompt: { id: 'pmpt_1' } }, 'openai-responses', { messages: [], requested_model: null }],
  [
    '/v1beta/models/g:streamGenerateContent',
    { contents: { parts: [] }, system_instruction: 's', generation_config: { max_output_tokens: 2 } },
    'gemini',
    { requested_model: 'g', system: 's', messages: [{ parts: [] }], max_tokens: 2, streamed: true },
  ],
  [
    '/model/arn%3Aa%2Fb/converse',
    { messages, toolConfig: { tools: [1], toolChoice: { any: {} } } },
    'bedrock-converse',
    { requested_model: 'arn:a/b', tools: [1], settings: { toolConfig: { toolChoice: { any: {} } } } },
  ],
  [
    '/api/chat',
    { model: 'm', messages, options: { num_predict: -1, seed: 2 } },
    'ollama-chat',
    { streamed: true, max_tokens: null, seed: 2 },
  ],
])('%s is a model call', ([path, body, name, request]) => {
  expect(post(path, body)).toMatchObject({ protocol: { name }, request })
})

test.for([
  ['/v1/threads/t/messages', { role: 'user', content: 'hi' }],
  ['/sms/messages', { messages }],
  ['/model/titan-embed/invoke', { inputText: 'hi' }],
  ['/v1/tickets/7/messages', { text: 'We are on it' }],
  ['/v1/orders/search', { model: 'Mug XL', query: 'cracked' }],
  ['/v1/files', { name: 'a.txt', purpose: 'dispute_evidence' }],
  ['/v1/batches', { orders: [1, 2], model: 'Mug XL' }],
  ['/v1/conversations', { customer: 7 }],
  ['/v1/interactions', { agent: 'Bob', input: 'called back' }],
  ['/v1/chat', { message: 'hi' }],
  ['/api/generate', { model: 'm', prompt: 'hi', userId: 7 }],
  ['/model/chat/invoke', { prompt: 'hi' }],
  ['/tasks/completions', { task: 7 }],
  ['/survey/responses', { input: 'hi' }],
  ['/api/chat', { model: 'm', messages: [] }],
  ['/api/chat', { model: 'm', messages: [{ role: 'user', parts: [] }] }],
  ['/v1/chat/completions', 'not json'],
  ['/v1/chat/completions', 'null'],
])('%s with %j is none', ([path, body]) => {
  expect(post(path, body)).toBeUndefined()
})

test('a path alone rules most traffic out', () => {
  expect(
    ['/v1/messages', '/v1/orders'].map((path) => mayReachProvider('POST', new URL(path, 'http://localhost'))),
  ).toEqual([true, false])
})

test('a request keeps __proto__ as a key, and loses only what nests too deep', () => {
  const deep = '['.repeat(50_000) + ']'.repeat(50_000)
  const { request } = post('/chat/completions', `{"__proto__":{"a":1},"messages":[${deep},"last"]}`)
  expect(Object.keys(request.settings)).toEqual(['__proto__'])
  expect(request.messages[1]).toBe('last')
  expect(isTooDeep(JSON.stringify(request))).toBe(false)
  expect(request.warnings).toHaveLength(1)
})

test.for([
  [
    'anthropic-messages',
    {
      role: 'user',
      content: [{ type: 'text' }, { type: 'tool_result', tool_use_id: 'c', content: 'x', is_error: true }],
    },
    ['c', null, 'x', true],
  ],
  ['openai-chat', { role: 'tool', tool_call_id: 'c', content: 'x' }, ['c', null, 'x', false]],
  ['openai-chat', { role: 'function', name: 'f', content: 'x' }, [null, 'f', 'x', false]],
  ['openai-responses', { type: 'custom_tool_call_output', call_id: 'c', output: 'x' }, ['c', null, 'x', false]],
  ['openai-responses', { type: 'apply_patch_call_output', call_id: 'c', status: 'failed' }, ['c', null, null, true]],
  [
    'gemini',
    { parts: [{ functionResponse: { name: 'f', response: { error: 'x' } } }] },
    [null, 'f', { error: 'x' }, true],
  ],
  [
    'bedrock-converse',
    { content: [{ toolResult: { toolUseId: 'c', content: [{ text: 'x' }], status: 'error' } }] },
    ['c', null, [{ text: 'x' }], true],
  ],
  ['ollama-chat', { role: 'tool', tool_name: 'f', content: 'x' }, [null, 'f', 'x', false]],
])('%s finds the results from an index on', ([protocol, message, [call_id, name, content, is_error]]) => {
  const found = protocolNamed(protocol).sentResults([message, null, ...messages, message], 1)
  expect(found).toEqual([{ message: 3, call_id, name, content, is_error }])
})

test('a slash at the end of the path hides no model call', () => {
  const url = new URL('https://gateway.example/v1/chat/completions/?version=1')
  const body = JSON.stringify({ model: 'gpt-5', messages: [{ role: 'user', content: 'Hi' }] })
  expect(mayReachProvider('POST', url)).toBe(true)
  expect(recognise({ method: 'POST', url, headers: [], body }).protocol.name).toBe('openai-chat')
})
