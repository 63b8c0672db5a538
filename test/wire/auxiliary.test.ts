import { expect, onTestFinished, test, vi } from 'vitest'
import { formFields } from '../../src/wire/body/multipart.js'
import { mayReachProvider, recognise } from '../../src/wire/protocols.js'
import { seeded } from '../support/random.js'

const OPENAI = { 'user-agent': 'OpenAI/JS 6.49.0' }

/** What a transport would make of a request: both steps must agree to take it. */
function kindOf(line, body = undefined, given = {}) {
  const [method, path] = line.split(' ')
  const [url, headers] = [new URL(path, 'http://localhost'), Object.entries(given)]
  if (!mayReachProvider(method, url, () => headers)) return undefined
  const found = recognise({ method, url, headers, body: JSON.stringify(body) ?? '' })
  return found && `${found.protocol.name}${found.request.billing?.statedUsd === 0 ? ', free' : ''}`
}

test.for([
  ['POST /v1/embeddings', 'embeddings', { model: 'm', input: 'hi' }],
  ['POST /openai/deployments/d/embeddings', 'embeddings', { input: 'hi' }],
  ['POST /v1beta/models/gemini-embedding-001:batchEmbedContents', 'embeddings', { requests: [] }],
  ['POST /model/amazon.titan-embed-text-v2%3A0/invoke', 'embeddings', { inputText: 'hi' }],
  ['POST /v3/ai/embedding-model', 'embeddings', { values: ['hi'] }, { 'ai-model-id': 'openai/e' }],
  ['POST /v2/rerank', 'reranking', { model: 'm', query: 'q', documents: [] }],
  ['POST /v1/audio/speech', 'speech', { model: 'm', input: 'hi' }],
  ['POST /v1/images/generations', 'images', { prompt: 'a mug' }],
  ['POST /v1/moderations', 'moderation, free', { input: 'hi' }, OPENAI],
  ['POST /v1/messages/count_tokens', 'token-count, free', { model: 'm', messages: [] }],
  ['POST /v1/responses/input_tokens', 'token-count, free', { model: 'm', input: 'hi' }],
  ['POST /v1/batches', 'batches', { input_file_id: 'file-1' }],
  ['GET /v1/batches/batch_1', 'batches, free', undefined, OPENAI],
  ['DELETE /v1/files/f', 'files, free', undefined, { 'anthropic-version': '2023-06-01' }],
  ['POST /v1/conversations', 'conversations, free', {}, OPENAI],
  ['GET /v1/responses/resp_1?stream=true', 'background-result, free'],
  ['GET /v1beta/interactions/i1', 'background-result, free', undefined, { 'x-goog-api-key': 'none' }],
  ['POST /v1/threads/thread_1/runs', 'unknown', { assistant_id: 'a' }, OPENAI],
  ['POST /model/acme.novel-v1/invoke', 'unknown', { question: 'hi' }],
  ['POST https://api.openai.com/v1/something/new', 'unknown', { question: 'hi' }],
  ['POST https://api.mistral.ai/v1/conversations', 'unknown', { inputs: 'hi' }],
  ['GET https://api.anthropic.com/v1/something/new', 'other, free'],
  ['GET https://openrouter.ai/docs/models', undefined],
  ['GET https://api.openai.com.example.com/v1/files', undefined],
  ['GET /v1/files/7', undefined, undefined, { authorization: 'Bearer none', 'x-stainless-lang': 'js' }],
  ['GET /files/a.png', undefined, undefined, { 'user-agent': 'ai-sdk/6.0.1 runtime/node.js/20' }],
  ['GET /v1/surveys/7/responses/8', undefined],
  ['GET /v1/batches', undefined],
])('%s is %s', ([line, kind, body, headers]) => {
  expect(kindOf(line, body, headers)).toBe(kind)
})

test('a form reads the same whatever its boundary, and differs with its file', async () => {
  const random = seeded(3)
  const read = async (content) => {
    const form = new FormData()
    form.append('model', 'whisper-1')
    form.append('prompt', '--\r\n\r\nsüß')
    form.append('file', new File([content], 'call.wav'))
    return formFields(Buffer.from(await new Response(form).arrayBuffer()))
  }
  for (let round = 0; round < 20; round++) {
    const content = Buffer.from(Array.from({ length: random.int(200) }, () => [13, 10, 45, 255][random.int(4)]))
    const fields = await read(content)
    expect(fields).toMatchObject({ model: 'whisper-1', prompt: '--\r\n\r\nsüß', file: { bytes: content.length } })
    expect(await read(content)).toEqual(fields)
    expect(await read(Buffer.concat([content, Buffer.from('x')]))).not.toEqual(fields)
  }
})

test("an upload to the user's own API is not held back", () => {
  const held = (path) => mayReachProvider('POST', new URL(path, 'http://localhost'), () => [])
  expect(['/api/files', '/uploads/7', '/api/sessions', '/v1/embeddings'].map(held)).toEqual([false, false, false, true])
})

test("an unknown path on any host is a provider's if its SDK or its key says so", () => {
  onTestFinished(() => void vi.unstubAllEnvs())
  vi.stubEnv('OPENAI_API_KEY', 'a-key-of-a-real-length').stubEnv('GEMINI_API_KEY', 'test')
  const kinds = [
    OPENAI,
    { authorization: 'Bearer a-key-of-a-real-length' },
    { 'user-agent': 'ai-sdk/elevenlabs/2.0.0' },
    { authorization: 'Bearer test' },
    { authorization: 'Bearer the-key-of-the-shop' },
  ].map((headers) => kindOf('POST /llm/think', { prompt: 'hi' }, headers))
  expect(kinds).toEqual(['unknown', 'unknown', 'media', undefined, undefined])
})
