// The request that leaves, and the one that is recorded, is the edited one, whatever carries it.
import { createHash, createHmac } from 'node:crypto'
import { afterAll, beforeAll, expect, test } from 'vitest'
import { scriptedProvider } from '../../src/testing.js'
import { AGENT, IMPORTS } from '../support/agents.js'
import { makeProject } from '../support/project.js'

const EVALS = `${IMPORTS}
const system = 'Count in dollars.\\nBe brief.'
test('fetch', ({ run }) => run.agent('fetch', (input) => loop(URL_, {}, { input, system })))
test('request object', ({ run }) => run.agent('request object', async (text) => {
  const body = JSON.stringify({ systemInstruction: { parts: [{ text: system }] }, contents: [{ role: 'user', parts: [{ text }] }] })
  const headers = { 'content-length': String(body.length), 'x-own': 'kept' }
  await (await fetch(new Request(URL_ + '/v1beta/models/gemini-old:generateContent', { method: 'POST', headers, body }))).text()
}))
test('aws', ({ run }) => run.agent('aws', async (text) => {
  const { BedrockRuntimeClient, ConverseCommand } = await import('@aws-sdk/client-bedrock-runtime')
  const { NodeHttpHandler } = await import('@smithy/node-http-handler')
  const credentials = { accessKeyId: 'AKIDEXAMPLE', secretAccessKey: 'not-a-real-secret' }
  const client = new BedrockRuntimeClient({ endpoint: URL_, region: 'us-east-1', credentials, requestHandler: new NodeHttpHandler() })
  await client.send(new ConverseCommand({ modelId: 'old.model-v1:0', system: [{ text: system }], messages: [{ role: 'user', content: [{ text }] }] }))
}))
test('gateway', ({ run }) => run.agent('gateway', async (text) => {
  const body = JSON.stringify({ prompt: [{ role: 'user', content: [{ type: 'text', text }] }] })
  await (await fetch(URL_ + '/v3/ai/language-model', { method: 'POST', headers: { 'ai-language-model-id': 'old' }, body })).text()
}))
const post = (content) => JSON.stringify({ model: 'old', max_tokens: 9, system, messages: [{ role: 'user', content }] })
test('node:http', ({ run }) => run.agent('node:http', async (text) => {
  const { request } = await import('node:http')
  const body = post(text)
  await new Promise((resolve, reject) => {
    const sent = request(URL_ + '/v1/messages', { method: 'POST', headers: { 'content-length': body.length } }, (reply) => reply.resume().on('end', resolve))
    sent.on('error', reject).write(body.slice(0, 9))
    sent.end(body.slice(9))
  })
}))
test('undici', ({ run }) => run.agent('undici', async (text) => {
  const { request } = await import('undici')
  const body = post(text)
  await (await request(URL_ + '/v1/messages', { method: 'POST', headers: { 'Content-Length': String(body.length) }, body })).body.text()
}))
test('linked child', ({ run }) => run.agent('linked child', async (text) => {
  const [{ execFile }, { promisify }] = [await import('node:child_process'), await import('node:util')]
  await promisify(execFile)(process.execPath, ['child.mjs', text])
}))
test('child process', ({ run }) => run.exec(process.execPath, ['child.mjs'], { proxy: true }))
`
const CHILD = `const messages = [{ role: 'user', content: process.argv[2] ?? 'child process' }]
const body = JSON.stringify({ model: 'old', max_tokens: 9, system: 'Count in dollars.\\nBe brief.', messages })
await (await fetch(process.env.ANTHROPIC_BASE_URL + '/v1/messages', { method: 'POST', body })).text()`
const requestEdits = [
  { kind: 'model', to: 'new-v2' },
  {
    kind: 'text',
    sent: 'Count in dollars.\nBe brief.',
    changes: [{ at: 0, count: 1, put: ['Count in whole cents ¢.'], words: [] }],
  },
]

let provider
let records
beforeAll(async () => {
  provider = await scriptedProvider(({ protocol }) =>
    protocol ? 'Done.' : { raw: '{"content":[],"finishReason":"stop"}' },
  )
  const project = makeProject({
    'agent.ts': AGENT,
    'child.mjs': CHILD,
    'a.eval.test.ts': EVALS,
    'order.json': JSON.stringify({ plan: { requestEdits } }),
  })
  const env = {
    MODEL_URL: provider.url,
    ANTHROPIC_BASE_URL: provider.url,
    RUNRECORD_LAUNCH: project.path('order.json'),
  }
  const { exitCode, all } = await project.evals([], env)
  expect(exitCode, all).toBe(0)
  records = project.records()
})
afterAll(() => provider.close())

const sentBy = (name) => provider.requests.find(({ input }) => input === name)

test.each(['fetch', 'request object', 'aws', 'node:http', 'undici', 'linked child', 'child process'])('%s', (name) => {
  expect(sentBy(name)).toMatchObject({ model: 'new-v2', system: 'Count in whole cents ¢.\nBe brief.' })
  const [call] = Object.values(records).find(({ case_id }) => case_id.endsWith(name)).llm_calls
  expect(call.requested_model).toBe('new-v2')
  expect(JSON.stringify(call.system)).toContain('whole cents')
})

test('a model that is named in a header', () => {
  const { headers } = provider.requests.find(({ path }) => path.endsWith('/language-model'))
  expect(headers['ai-language-model-id']).toBe('new-v2')
  expect(records['a/gateway'].llm_calls[0].requested_model).toBe('new-v2')
})

test('an edited request keeps its headers', () => {
  expect(sentBy('request object').headers['x-own']).toBe('kept')
})

test('an edited request to Bedrock has a signature that holds', () => {
  const { headers, path, body } = sentBy('aws')
  const [, scope, signed, signature] = /Credential=\w+\/(\S+), SignedHeaders=(\S+), Signature=(\w+)/.exec(
    headers.authorization,
  )
  const hash = (text) => createHash('sha256').update(text).digest('hex')
  const lines = signed.split(';').map((name) => `${name}:${headers[name]}\n`)
  const canonical = ['POST', path.replaceAll('%', '%25'), '', lines.join(''), signed, hash(JSON.stringify(body))]
  const text = ['AWS4-HMAC-SHA256', headers['x-amz-date'], scope, hash(canonical.join('\n'))].join('\n')
  const sign = (key, part) => createHmac('sha256', key).update(part).digest()
  expect([...scope.split('/'), text].reduce(sign, 'AWS4not-a-real-secret').toString('hex')).toBe(signature)
})
