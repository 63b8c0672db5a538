import { beforeAll, describe, expect, test } from 'vitest'
import { configWith, HELD_LIMITS } from '../support/project.js'
import { openShop, sent } from './shop.js'

let mocked = []
let live = {}
let replayed = {}
let sentInReplay = Number.NaN

beforeAll(async () => {
  const { project, provider, close } = await openShop({
    'vitest.config.ts': configWith('', `{ maxConcurrency: 50, setupFiles: 'mocks/setup.js' }`),
  })
  await project.evals(['mocks/'])
  mocked = Object.values(project.records())
  await project.evals(['bedrock'], { ...HELD_LIMITS, RUNRECORD_MODE: 'auto' })
  live = project.records()
  const before = provider.requests.length
  await project.evals(['bedrock', '-t', 'answers|cut off'], { ...HELD_LIMITS, RUNRECORD_MODE: 'replay' })
  replayed = project.records()
  sentInReplay = provider.requests.length - before
  await close()
})

test.each([
  ['setup-file', 50],
  ['msw', 6],
  ['stub', 11],
])('each call is recorded once beside a mock: %s', (file, count) => {
  const records = mocked.filter((record) => record.case_id.startsWith(`mocks/${file}/`))
  expect(records).toHaveLength(count)
  for (const record of records) {
    const real = record.case_id.includes('real')
    expect(record, record.case_id).toMatchObject({
      error: null,
      warnings: [],
      llm_calls: [{ model: real ? 'scripted' : 'mocked', error: null }],
      tool_calls: (real ? sent('mug') : ['{"amount": "42"}']).map((arguments_raw) => ({ arguments_raw })),
    })
  }
})

describe.each(['bedrockHttp2', 'bedrockHttp1', 'bedrockFetch'])('%s', (name) => {
  test.each([
    ['retries', 'passed', { retries: 1, error: null, text: 'Done' }],
    ['is refused', 'passed', { http_status: 400, error: expect.stringContaining('No such model') }],
    ['is cut off', 'passed', { text: 'One mo', error: expect.any(String) }],
    ['gives up', 'passed', { error: expect.stringContaining('Timed out') }],
    ['times out', 'timed_out', { text: 'One mo', error: expect.stringContaining('Aborted') }],
  ])('%s', (what, status, call) => {
    expect(live[`bedrock/${name} ${what}`]).toMatchObject({ status, llm_calls: [call] })
  })

  test.each([false, true])('is replayed, streamed: %s', (stream) => {
    expect(replayed[`bedrock/${name} answers ${stream}`]).toMatchObject({
      status: 'passed',
      final_message: 'Done: mug',
      llm_calls: [{ replayed: true }, { replayed: true }],
      tool_calls: sent('mug').map((arguments_raw) => ({ arguments_raw })),
    })
  })

  test('a replay miss is an error, and nothing goes out', () => {
    expect(replayed[`bedrock/${name} is cut off`].status).toBe('errored')
    expect(sentInReplay).toBe(0)
  })
})
