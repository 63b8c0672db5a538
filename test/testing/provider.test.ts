import { execFile } from 'node:child_process'
import { connect } from 'node:http2'
import { promisify } from 'node:util'
import { expect, onTestFinished, test, vi } from 'vitest'
import { scriptedProvider } from '../../src/testing.js'
import { seeded } from '../support/random.js'
import { until } from '../support/until.js'

const PATHS = [
  '/v1/messages',
  '/v1/chat/completions',
  '/v1/responses',
  '/v1beta/models/m:generateContent',
  '/model/m/converse',
  '/api/chat',
]
const [MESSAGES, , RESPONSES, , CONVERSE] = PATHS
const streamPath = (path) => path.replace(':generate', ':streamGenerate').replace('converse', 'converse-stream')

async function start(script, options) {
  const provider = await scriptedProvider(script, options)
  onTestFinished(provider.close)
  const post = (path, body = {}) =>
    fetch(provider.url + path, { method: 'POST', body: JSON.stringify({ model: 'm', stream: false, ...body }) })
  return { ...provider, post }
}

test.each(PATHS)('%s sends string arguments byte for byte', async (path) => {
  const raw = '{"amount": 42.0,  "id": 9007199254740993, "amount":"$&\\u00e9"}'
  const { post } = await start([{ toolCalls: [{ name: 'refund', arguments: raw }] }])
  expect(await (await post(path)).text()).toContain(/completions|responses/.test(path) ? JSON.stringify(raw) : raw)
  const stream = await (await post(streamPath(path), { stream: true })).text()
  const deltas = [...stream.matchAll(/"(?:partial_json|delta|input|arguments)":("(?:[^"\\]|\\.)*")/g)]
  expect(/generate|api/.test(path) ? stream : deltas.map((match) => JSON.parse(match[1])).join('')).toContain(raw)
})

test('raw bytes go out as they are, on any path', async () => {
  const { post, requests } = await start([
    { raw: ['a', Uint8Array.of(0xff), 'b'], status: 201, contentType: 'x/y', headers: { 'X-Id': '1' } },
  ])
  const response = await post('/elsewhere?x=1')
  expect([response.status, response.headers.get('content-type'), response.headers.get('x-id')]).toEqual([
    201,
    'x/y',
    '1',
  ])
  expect([...new Uint8Array(await response.arrayBuffer())]).toEqual([97, 255, 98])
  expect(requests).toMatchObject([{ protocol: null, path: '/elsewhere?x=1', body: { model: 'm' } }])
})

test('the served model and estimated usage', async () => {
  const { post } = await start([{ text: 'x'.repeat(40), model: 'other' }])
  const reply = await (await post(MESSAGES, { messages: [{ role: 'user', content: 'y'.repeat(80) }] })).json()
  expect(reply).toMatchObject({ model: 'other', usage: { input_tokens: 20, output_tokens: 10 } })
})

test('keepRequests: false keeps none', async () => {
  const { post, requests } = await start(({ index }) => `#${index}`, { keepRequests: false })
  await post(MESSAGES)
  expect(await (await post(MESSAGES)).text()).toContain('#1')
  expect(requests).toEqual([])
})

test('a thread keeps its system prompt, but instructions hold for one response', async () => {
  const { post, requests } = await start(['one', 'two'])
  const said = (content) => [{ role: 'user', content }]
  const message = await (await post(MESSAGES, { system: 's', messages: said('a'), thread: { type: 'create' } })).json()
  await post(MESSAGES, { messages: said('b'), thread: { type: 'continue', previous_message_id: message.id } })
  const response = await (await post(RESPONSES, { instructions: 's', input: 'a' })).json()
  await post(RESPONSES, { input: 'b', previous_response_id: response.id })
  expect(requests[1]).toMatchObject({ turn: 1, input: 'a', lastUser: 'b', system: 's' })
  expect(requests[3]).toMatchObject({ turn: 1, input: 'a', lastUser: 'b', system: '' })
})

test('a hanging reply sends its content, and notices the client leave', async () => {
  const { post, requests } = await start([{ text: 'Hello', hang: true }])
  const reader = (await post(MESSAGES, { stream: true })).body.getReader()
  const sent = Buffer.from((await reader.read()).value).toString()
  expect(sent).toContain('Hello')
  expect(sent).not.toContain('message_stop')
  expect(requests[0].aborted).toBe(false)
  await reader.cancel()
  await until(() => requests[0].aborted)
})

test('over HTTP/2, a client that leaves during the delay is noticed', async () => {
  const { url, requests } = await start([{ text: 'Late', delayMs: 600_000 }])
  const session = connect(url)
  session.request({ ':method': 'POST', ':path': CONVERSE }).end('{}')
  await until(() => requests.length)
  expect(requests[0].aborted).toBe(false)
  session.destroy()
  await until(() => requests[0].aborted)
})

test('delays pass under fake timers', async () => {
  const { post } = await start([{ text: 'Hello', delayMs: 2, chunkDelayMs: 1 }])
  vi.useFakeTimers()
  onTestFinished(() => vi.useRealTimers())
  expect(await (await post(MESSAGES, { stream: true })).text()).toContain('message_stop')
})

test.each([
  [[], {}, 'The script covers 0 turns, but this request needs a reply at index 0. Add one.'],
  [() => Promise.reject(new Error('Oops')), {}, 'Oops'],
  [() => undefined, {}, 'A reply must be a string or an object, not undefined.'],
  [[{ toolcalls: [] }], {}, 'A reply: there is no option "toolcalls". Did you mean "toolCalls"?'],
  [
    [{ toolCalls: [{ name: 'a', args: {} }] }],
    {},
    "A reply: toolCalls[0] must be { name, arguments }, not { name: 'a', args: {} }.",
  ],
  [[{ text: { verdict: 'PASS' } }], {}, "A reply: text must be a string, not { verdict: 'PASS' }."],
  [[{ status: 42 }], {}, 'A reply: status must be from 200 to 599, not 42.'],
  [[{ raw: 1 }], {}, 'A raw reply: raw must be a string, a Uint8Array, or an array of those, not 1.'],
  [['Hi'], { previous_response_id: 'resp_x' }, 'The request continues "resp_x", which this provider has not stored.'],
])('a mistake gives a 400 that explains it: %#', async (script, body, message) => {
  const response = await (await start(script)).post(RESPONSES, body)
  expect([response.status, (await response.json()).error.message]).toEqual([400, `Scripted provider: ${message}`])
})

test('bad arguments, an unknown path and a busy port are explained', async () => {
  const { url, post } = await start(['Hi'])
  expect((await post('/v1/embeddings')).status).toBe(404)
  await expect(scriptedProvider('Hi')).rejects.toThrow('takes an array of replies')
  await expect(scriptedProvider([], { prot: 1 })).rejects.toThrow('Did you mean "port"?')
  await expect(scriptedProvider([], { port: Number(new URL(url).port) })).rejects.toThrow('cannot listen on port')
})

test('a body of any shape is answered', async () => {
  const { post } = await start(() => 'Hi')
  const random = seeded(3)
  const keys = ['role', 'content', 'parts', 'text', 'type', 'toolResult', 'functionResponse', 'output']
  const shape = (depth) =>
    depth ? [Object.fromEntries(keys.map((key) => [key, shape(random.int(depth))]))] : random.json(1)
  for (let round = 0; round < 60; round++) {
    const body = Object.fromEntries(
      ['messages', 'input', 'contents', 'system', 'model'].map((key) => [key, shape(random.int(3))]),
    )
    expect(await (await post(random.pick(PATHS), body)).text()).toContain('Hi')
  }
})

test('an unclosed provider lets its process end', async () => {
  const program = `
    import { scriptedProvider } from '${new URL('../../dist/testing.js', import.meta.url)}'
    const { url } = await scriptedProvider([{ text: 'Hi', delayMs: 20 }])
    console.log((await fetch(url + '/v1/messages', { method: 'POST', body: '{}' })).status)`
  const { stdout } = await promisify(execFile)(process.execPath, ['--input-type=module', '-e', program], {
    timeout: 60_000,
  })
  expect(stdout).toContain('200')
})
