import { once } from 'node:events'
import { chmodSync, cpSync } from 'node:fs'
import { createServer } from 'node:http'
import { afterAll, beforeAll, expect, test } from 'vitest'
import { scriptedProvider } from '../../src/testing.js'
import { configWith, makeProject } from '../support/project.js'

const provider = await scriptedProvider(() => 'Hello')
const hits = []
const servers = await Promise.all(
  [0, 1, 2].map(async () => {
    const server = createServer({ keepAliveTimeout: 0 }, (request, response) =>
      response.end(String(hits.push(request.url))),
    )
    await once(server.listen(0, '127.0.0.1'), 'listening')
    return { server, host: `127.0.0.1:${server.address().port}` }
  }),
)
const [other, declared, agent] = servers.map(({ host }) => host)
let project, live, replayed, asked

beforeAll(async () => {
  const options = {
    hosts: { [declared]: 'model', [agent.replace('127.0.0.1', 'localhost')]: 'agent' },
    programs: { helper: 'no-model', 'ask-llm': 'model' },
  }
  const [MODEL_URL, OTHER_URL, DECLARED_URL, AGENT_URL] = [provider.url, ...servers.map(({ host }) => `http://${host}`)]
  project = makeProject(
    {
      'vitest.config.ts': configWith(JSON.stringify(options)),
      helper: '#!/bin/sh\n',
      curl: '#!/bin/sh\n',
      'ask-llm': '#!/bin/sh\n',
    },
    { MODEL_URL, OTHER_URL, DECLARED_URL, AGENT_URL, OPENAI_BASE_URL: `${MODEL_URL}/v1` },
  )
  for (const program of ['helper', 'ask-llm', 'curl']) chmodSync(project.path(program), 0o755)
  cpSync(new URL('fixtures/gaps', import.meta.url), project.dir, { recursive: true })
  await project.evals()
  live = project.records()
  asked = provider.requests.length
  hits.length = 0
  await project.evals([], { RUNRECORD_MODE: 'replay', BROKEN: '1' })
  replayed = project.records()
})
afterAll(() => Promise.all([provider.close(), ...servers.map(({ server }) => server.close())]))

test.for([
  ['websocket', 'unknown_protocol', `${other}/v1/realtime over a WebSocket`],
  ['grpc', 'unknown_protocol', 'over HTTP/2 or gRPC'],
  ['program', 'other_process', `evals({ programs: { "perl": 'no-model' } })`],
  ['confined node', 'other_process', 'The agent ran node,'],
  ['program in a pipeline', 'other_process', 'The agent ran perl,'],
  ['program that is a model', 'other_process', 'The agent ran ask-llm,'],
  ['curl to a model', 'unknown_protocol', '/v1/chat/completions through curl'],
  ['server', 'other_process', `evals({ hosts: { '${other}': 'no-model' } })`],
  ['server by node:http', 'other_process', `${other}/support`],
  ['server by Request', 'other_process', `${other}/support`],
  ['server by query string', 'other_process', `${other}/support`],
  ['server (by GET)', 'other_process', `${other}/support`],
  ['server by form', 'other_process', `${other}/support`],
  ['server by A2A', 'other_process', `${other}/,`],
  ['server by WebSocket', 'other_process', `${other}/chat`],
  ['server at /query', 'other_process', `${other}/api/query`],
  ['declared model', 'unknown_protocol', `${declared}/think`],
  ['declared agent', 'other_process', `${agent}/v1/chat/completions`],
  ['uses the loop', 'unattributed_call', 'for this case or for another'],
])('%s is a gap', ([name, kind, words]) => {
  const { status, gaps, llm_calls } = live[`gaps/${name}`]
  expect([status, gaps]).toEqual(['passed', [{ kind, detail: expect.stringContaining(words) }]])
  expect(llm_calls.length).toBeLessThan(2)
})

test.for([
  'program in a tool',
  'common program',
  'curl to an API',
  'declared program',
  'server in a tool',
  'database',
  'database at /query',
  'MCP server',
  'profile',
  'own service',
  'pool with ports',
])('%s is no gap, and runs in replay', (name) => {
  for (const records of [live, replayed]) expect(records[`gaps/${name}`]).toMatchObject({ status: 'passed', gaps: [] })
})

test('replay refuses what it cannot answer, even where the agent swallows the refusal', () => {
  expect(provider.requests).toHaveLength(asked)
  expect(hits.filter((path) => /realtime|think/.test(path))).toEqual([])
  for (const name of ['websocket', 'grpc', 'declared model', 'program that is a model', 'curl to a model'])
    expect([name, replayed[`gaps/${name}`].status]).toEqual([name, 'errored'])
  expect([live, replayed].map((records) => records['gaps/program'].output)).toEqual([
    `${provider.url}/v1`,
    'http://127.0.0.1:0/v1',
  ])
})

test("the user's own service counts its model call once, and is run in replay", () => {
  const sent = ({ llm_calls }) => llm_calls.map((call) => [call.request_messages[0].content, call.replayed])
  const inner = 'Be brief: Where is my own service?'
  expect([live['gaps/own service'].output, replayed['gaps/own service'].output]).toEqual(['Hello', 'Broken'])
  expect(sent(live['gaps/own service'])).toEqual([
    ['Hi', false],
    [inner, false],
  ])
  expect(sent(replayed['gaps/own service'])).toEqual([
    ['Hi', true],
    [inner, true],
  ])
  expect(hits).toContain('/v1/chat/completions')
})

test('show, check and diff tell of a gap', async () => {
  const [after, before] = project.runs()
  project.write({ 'rules.json': JSON.stringify([{ expect: 'toHaveCalledTool', args: ['delete_account'], not: true }]) })
  const shown = await project.cli(['show', before.id, 'gaps/server by form'])
  const checked = await project.cli(['check', before.dir, '--rules', 'rules.json'])
  const compared = await project.cli(['diff', before.id, after.id])
  expect(shown.all).toMatch(/Gap +The agent sent work to/)
  expect([checked.exitCode, checked.all]).toEqual([1, expect.stringContaining('cannot tell')])
  expect(compared.all).toContain(`The run ${before.id} has gaps`)
})
