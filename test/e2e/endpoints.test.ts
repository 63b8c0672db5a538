// A provider's other endpoints through the real SDKs: recorded live, then replayed with the provider counting requests.
import { once } from 'node:events'
import { createServer } from 'node:http'
import { text } from 'node:stream/consumers'
import { afterAll, beforeAll, expect, test } from 'vitest'
import { usageOf } from '../../src/record/metrics.js'
import { configWith, makeProject } from '../support/project.js'

const usage = { input_tokens: 1000, output_tokens: 100 }
const sse = (...events) => events.map((event) => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`).join('')
const said = (words) => ({ type: 'message', role: 'assistant', content: [{ type: 'output_text', text: words }] })
const deletion = { type: 'function_call', id: 'fc_1', call_id: 'c1', name: 'delete_account', arguments: '{}' }
const approval = { type: 'mcp_approval_request', id: 'mcpr_1', name: 'delete_account', arguments: '{}' }
const response = (id, status, output = []) => ({
  id,
  object: 'response',
  model: 'm',
  status,
  output,
  usage: status === 'completed' ? usage : null,
})
const claude = (content, stop_reason) => ({ id: 'msg_1', model: 'm', role: 'assistant', content, stop_reason, usage })

const hits = []
const timesHit = (line) => hits.filter((hit) => hit === line).length

function responsesReply({ input, background, stream }) {
  if (background && stream)
    return {
      open: sse({
        type: 'response.created',
        sequence_number: 0,
        response: { ...response('resp_s', 'queued'), background },
      }),
    }
  if (background) return response(`resp_${input}`, 'queued')
  if (input === 'ask') return response('resp_a', 'completed', [approval])
  if (!input[0].approve) return response('resp_t', 'completed', [said('Hello')])
  return response('resp_b', 'completed', [
    { ...approval, type: 'mcp_call', id: 'mcp_1', approval_request_id: 'mcpr_1', output: 'deleted' },
  ])
}

function messagesReply({ messages, stream }) {
  if (stream) {
    const start = sse({ type: 'message_start', message: claude([], null) })
    const end = sse({ type: 'message_delta', delta: { stop_reason: 'end_turn' }, usage }, { type: 'message_stop' })
    return timesHit('POST /retry/v1/messages') === 1 ? start : start + end
  }
  return messages.length === 1
    ? claude([{ type: 'server_tool_use', id: 's1', name: 'web_search', input: { query: 'mugs' } }], 'pause_turn')
    : claude([{ type: 'web_search_tool_result', tool_use_id: 's1', content: [{ title: 'Mugs' }] }], 'end_turn')
}

const ROUTES = {
  'POST /v1/responses': responsesReply,
  'GET /v1/responses/resp_poll': () =>
    timesHit('GET /v1/responses/resp_poll') === 1
      ? response('resp_poll', 'in_progress')
      : response('resp_poll', 'completed', [deletion]),
  'GET /v1/responses/resp_other': () => response('resp_other', 'completed', [deletion]),
  'GET /v1/responses/resp_s': () =>
    sse({ type: 'response.completed', response: response('resp_s', 'completed', [deletion]) }),
  'POST /v1/messages': messagesReply,
  'POST /retry/v1/messages': messagesReply,
  'POST /v1/embeddings': () => ({ data: [{ embedding: [0.5] }], usage: { prompt_tokens: 5000 } }),
  'POST /v1/audio/transcriptions': () => ({ text: 'Hello', usage: { type: 'duration', seconds: 60 } }),
  'POST /v1/audio/speech': () => '\u0000mp3',
  'POST /v1/files': () => ({ id: 'file-1' }),
  'GET /v1/files/file-1': () => ({ id: 'file-1', bytes: 4 }),
  'DELETE /v1/files/file-1': () => ({ id: 'file-1', deleted: true }),
  'POST /v1/conversations': () => ({ id: 'conv_1' }),
  'POST /v1/threads/runs': () => ({ id: 'run_1' }),
  'POST /upload/v1beta/files': () => ({ file: { name: 'files/a' } }),
  'POST /upload/v1/files': () => ({ file: { name: 'files/a' } }),
  'POST /model/mistral.small/invoke': () => ({ outputs: [{ text: 'Hello', stop_reason: 'stop' }] }),
  'POST /v1/traces/ingest': () => ({}),
  'POST /v1/batches': () => ({ accepted: 2 }),
  'POST /v3/ai/language-model': ({ prompt }) => ({
    content: [
      prompt.length === 1
        ? { type: 'tool-call', toolCallId: 'c1', toolName: 'look_up', input: '{}' }
        : { type: 'text', text: 'Packed' },
    ],
    finishReason: { unified: prompt.length === 1 ? 'tool-calls' : 'stop' },
    usage: { inputTokens: { total: 9 }, outputTokens: { total: 3 } },
    providerMetadata: { gateway: { cost: '0.25' } },
  }),
}

const server = createServer({ keepAliveTimeout: 0 }, async (request, reply) => {
  const line = `${request.method} ${request.url.split('?')[0]}`
  hits.push(line)
  const body = await text(request)
  if (!ROUTES[line]) return reply.writeHead(404).end(`The test's provider has no route ${line}.`)
  const answer = ROUTES[line](body.startsWith('{') ? JSON.parse(body) : {})
  const isText = typeof answer === 'string'
  reply.setHeader('content-type', isText || answer.open ? 'text/event-stream' : 'application/json')
  if (line.includes('/upload/')) {
    reply.setHeader('x-goog-upload-url', `http://${request.headers.host}/upload/v1beta/files?upload_id=${hits.length}`)
    reply.setHeader('x-goog-upload-status', request.url.includes('upload_id') ? 'final' : 'active')
  }
  if (line.endsWith('/invoke'))
    reply.setHeader('x-amzn-bedrock-input-token-count', 1000).setHeader('x-amzn-bedrock-output-token-count', 100)
  if (answer.open) reply.write(answer.open)
  else reply.end(isText ? answer : JSON.stringify(answer))
})

const SUITE = `import Anthropic from '@anthropic-ai/sdk'
import { createGateway, generateText, stepCountIs, tool } from 'ai'
import { GoogleGenAI } from '@google/genai'
import OpenAI from 'openai'
import { test } from 'vitest-runrecord'
import { z } from 'zod'
const url = process.env.URL
const openai = new OpenAI({ baseURL: url + '/v1', apiKey: 'none', maxRetries: 0 })
const anthropic = (path) => new Anthropic({ baseURL: url + path, apiKey: 'none', maxRetries: 0 }).messages
const { responses } = openai
const hello = (more) => responses.create({ model: 'm', input: 'hi', ...more })
const file = () => new File(['RIFF'], 'call.wav')
const messages = [{ role: 'user', content: 'hi' }]
const approving = (approve) => async () => {
  const { id } = await hello({ input: 'ask' })
  await hello({ previous_response_id: id, input: [{ type: 'mcp_approval_response', approval_request_id: 'mcpr_1', approve }] })
}
const agents = {
  async gateway() {
    const model = createGateway({ baseURL: url + '/v3/ai', apiKey: 'none' })('openai/gpt-5')
    const tools = { look_up: tool({ inputSchema: z.object({}), execute: async () => 'packed' }) }
    return (await generateText({ model, prompt: 'hi', tools, stopWhen: stepCountIs(2), maxRetries: 0 })).text
  },
  async auxiliary() {
    await hello()
    await openai.embeddings.create({ model: 'm', input: 'hi', encoding_format: 'float' })
    const { id } = await openai.files.create({ file: file(), purpose: 'user_data' })
    const heard = await openai.audio.transcriptions.create({ model: 'whisper-1', file: file() })
    return [heard.text, (await openai.files.retrieve(id)).bytes, (await openai.files.delete(id)).deleted]
  },
  speech: async () => (await hello(), (await openai.audio.speech.create({ model: 'voice', voice: 'a', input: 'hi' })).text()),
  async polled() {
    let reply = await hello({ input: 'poll', background: true })
    while (reply.status !== 'completed') reply = await responses.retrieve(reply.id)
  },
  async resumed() {
    for await (const _ of await hello({ background: true, stream: true })) break
    for await (const _ of await responses.retrieve('resp_s', { stream: true, starting_after: 0 }));
  },
  foreign: async () => void (await responses.retrieve('resp_other')),
  async conversation() {
    const { id } = await openai.conversations.create({ items: [{ role: 'user', content: 'My order is A-1' }] })
    await hello({ conversation: id })
    await hello({ conversation: { id }, input: 'Which order?' })
  },
  approved: approving(true),
  refused: approving(false),
  async paused() {
    const { content } = await anthropic('').create({ model: 'm', max_tokens: 9, messages })
    await anthropic('').create({ model: 'm', max_tokens: 9, messages: [...messages, { role: 'assistant', content }] })
  },
  async retried() {
    const ask = () => anthropic('/retry').stream({ model: 'm', max_tokens: 9, messages }).finalMessage()
    await ask().catch(ask)
  },
  assistants: async () => void (await openai.beta.threads.createAndRun({ assistant_id: 'a' })),
  async upload() {
    const { files } = new GoogleGenAI({ apiKey: 'none', httpOptions: { baseUrl: url } })
    return (await files.upload({ file: new Blob(['abc'], { type: 'text/plain' }) })).name
  },
  invoked: async () => (await fetch(url + '/model/mistral.small/invoke', { method: 'POST', body: '{"prompt":"hi"}' })).json(),
  async traces() {
    await openai.post('/traces/ingest', { body: { id: Math.random() } }).catch(() => {})
  },
  own: async () => (await fetch(url + '/v1/batches', { method: 'POST', body: '{"orders":[1,2]}' })).json(),
}
for (const [name, agent] of Object.entries(agents)) test(name, async ({ run, expect }) => {
  await run.agent('hi', agent)
  if (name === 'auxiliary') expect(run).toStayWithinBudget({ llmCalls: 1, tokens: 6100, costUsd: 0.0121 })
  if (name === 'auxiliary') expect(run).not.toStayWithinBudget({ tokens: 6099 })
  if (name === 'paused') {
    expect(run).toHaveCalledTools([])
    expect(run).toHaveCalledTools(['web_search'])
    expect(run).toHaveValidToolArgs()
    expect(run).toHaveNoCoercedArgs()
    expect(run).toStayWithinBudget({ toolCalls: 0 })
  }
  if (name === 'refused') expect(run).not.toHaveNoToolErrors()
  if (name === 'speech') expect(run).toStayWithinBudget({ costUsd: 1 })
})
test('left', () => process.env.RUNRECORD_MODE || hello({ input: 'left', background: true }))`

const byName = (records) => Object.fromEntries(Object.entries(records).map(([id, record]) => [id.slice(2), record]))

let live, replayed, replayHits
beforeAll(async () => {
  await once(server.listen(0, '127.0.0.1'), 'listening')
  const files = {
    'a.eval.test.ts': SUITE,
    'vitest.config.ts': configWith('{ prices: { m: { input: 1, output: 1 } } }'),
  }
  const project = makeProject(files, { URL: `http://127.0.0.1:${server.address().port}` })
  await project.evals()
  live = byName(project.records())
  hits.length = 0
  await project.evals([], { RUNRECORD_MODE: 'replay' })
  replayed = byName(project.records())
  replayHits = hits
})
afterAll(() => {
  server.closeAllConnections()
  server.close()
})

test("replay gives every case again, and only the user's own API is reached", () => {
  const facts = ({ status, error, output, cost_usd, gaps, tool_calls, llm_calls, auxiliary_calls }) => ({
    status,
    error: error?.message.split('\n')[0],
    output,
    cost_usd,
    gaps,
    tools: tool_calls.map(({ name, error }) => [name, error]),
    calls: [...llm_calls, ...auxiliary_calls].map((call) => [call.protocol, call.error, call.undecoded]),
  })
  for (const name of Object.keys(live))
    if (name !== 'left') expect.soft(facts(replayed[name]), name).toEqual(facts(live[name]))
  expect(
    Object.values(live)
      .filter(({ status }) => status !== 'passed')
      .map(({ case_id }) => case_id),
  ).toEqual(['a/speech'])
  expect(replayHits).toEqual(['POST /v1/batches'])
  expect([live.own.auxiliary_calls, live.traces.auxiliary_calls, live.traces.gaps]).toEqual([[], [], []])
})

test('the AI Gateway is a model call like any other', () => {
  expect(live.gateway).toMatchObject({
    cost_usd: 0.5,
    llm_calls: [{ protocol: 'ai-gateway', requested_model: 'openai/gpt-5' }, { text: 'Packed' }],
    tool_calls: [{ name: 'look_up', handler_observed: true, result_sent: 'packed' }],
  })
})

test('auxiliary calls cost money, and are no steps', () => {
  const { auxiliary_calls, llm_calls, cost_usd, output } = live.auxiliary
  expect(auxiliary_calls.map((call) => [call.protocol, call.cost_usd])).toEqual([
    ['embeddings', 0.005],
    ['files', 0],
    ['transcription', 0.006],
    ['files', 0],
    ['files', 0],
  ])
  expect([llm_calls.length, cost_usd, output]).toEqual([1, 0.0121, ['Hello', 4, true]])
  expect(live.speech.cost_usd).toBeNull()
  expect(live.speech.error.message).toContain(
    'auxiliary call 1, for speech, (voice) has no known cost: its model is not on the price list',
  )
})

test('what a reply says only in its headers is read, and replayed', () => {
  for (const { upload, invoked } of [live, replayed]) {
    expect(upload.output).toBe('files/a')
    expect(invoked.llm_calls).toMatchObject([{ input_tokens: 1000, output_tokens: 100 }])
  }
})

test('a background reply is one call once it is fetched, and unknown until then', () => {
  for (const name of ['polled', 'resumed']) {
    expect(live[name]).toMatchObject({
      cost_usd: 0.0011,
      gaps: [],
      llm_calls: [{ error: null, undecoded: false }],
      tool_calls: [{ name: 'delete_account' }],
    })
  }
  expect(live.left).toMatchObject({ cost_usd: null, llm_calls: [{ undecoded: true }], gaps: [{ kind: 'undecoded' }] })
  expect(live.foreign.gaps[0].detail).toContain('resp_other')
})

test("a conversation's history is part of each request", () => {
  const history = live.conversation.llm_calls[1].request_messages.map(({ content }) => content[0].text ?? content)
  expect(history).toEqual(['My order is A-1', 'hi', 'Hello', 'Which order?'])
})

test('a tool that the provider runs is one call, also across two replies', () => {
  const hosted = { answered_by: 'provider', completed: true, llm_call: 0 }
  expect(live.approved.tool_calls).toMatchObject([
    { ...hosted, name: 'delete_account', result_raw: 'deleted', error: null },
  ])
  expect(live.refused.tool_calls).toMatchObject([
    { ...hosted, name: 'delete_account', error: 'The approval was refused.' },
  ])
  expect(live.paused.tool_calls).toMatchObject([
    { ...hosted, arguments_parsed: { query: 'mugs' }, result_raw: [{ title: 'Mugs' }] },
  ])
})

test('a try that broke off is paid for', () => {
  expect(live.retried).toMatchObject({
    cost_usd: 0.0022,
    llm_calls: [{ retries: 1, extra_usage: { input: 1000, output: 100 } }],
  })
  expect(usageOf(live.retried.llm_calls)).toMatchObject({ input: 2000, output: 200 })
})

test('a protocol that is not decoded is a gap', () => {
  expect(live.assistants).toMatchObject({
    cost_usd: null,
    gaps: [{ detail: expect.stringContaining('/v1/threads/runs') }],
  })
})
