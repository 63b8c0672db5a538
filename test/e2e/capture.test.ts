import { readdirSync, readFileSync, statSync } from 'node:fs'
import { join } from 'node:path'
import { beforeAll, expect, test } from 'vitest'
import { parse } from 'yaml'
import { sha256 } from '../../src/json/hash.js'
import { recordPath } from '../../src/record/location.js'
import { recordSchema } from '../../src/record/schema.js'
import { configSchema, itemSchema, resultSchema } from '../../src/store/schema.js'
import { AGENT, IMPORTS } from '../support/agents.js'
import { configWith, makeProject } from '../support/project.js'

const CANARY = 'sk-ant-canary-0123456789'
const CASES = `${IMPORTS}
const call = (name, args, id) => ({ name, arguments: args, id })
const serve = async (script) => (await scriptedProvider(script)).url

test('exact', async ({ run }) => {
  const url = await serve([{ toolCalls: [call('pay', '{"b": 42.0, "a": 9007199254740993, "b": "42"}')] }, 'Paid.'])
  const pay = tool('pay', (args) => { args.b = 'changed later'; return 'ok' })
  await run.agent('Pay', () => loop(url, { pay: (args) => pay({ b: Number(args.b) }) }, { system: 'Be brief.', temperature: 0.2, tools: [{ name: 'pay', input_schema: { type: 'object' } }] }))
})
test('parallel', async () => {
  const url = await serve([{ toolCalls: [call('wait', '{"ms":"60"}'), call('wait', '{"ms":"bad"}'), call('wait', '{"ms":1}')] }, 'ok'])
  const wait = tool('wait', async ({ ms }) => { await sleep(ms); return 'waited ' + ms })
  await loop(url, { wait: async ({ ms }) => { if (ms === 'bad') throw new Error('not a number'); await sleep(Number(ms) / 2); return wait({ ms: Number(ms) }) } })
})
test('reused id', async () => {
  const url = await serve([{ toolCalls: [call('echo', { n: 1 }, 'same')] }, { toolCalls: [call('echo', { n: 2 }, 'same')] }, 'ok'])
  await loop(url, { echo: ({ n }) => 'echo ' + n }, { stream: false })
})
test('retried', async () => {
  const url = await serve(({ index }) => (index < 2 ? { status: 529, error: 'Overloaded', headers: { 'retry-after-ms': '150' } } : 'Hello'))
  await loop(url, {})
})
test('stream error', async () => { await loop(await serve([{ text: 'Half of', streamError: 'Overloaded' }]), {}) })
test('cut off', async () => { await loop(await serve([{ text: 'Half of', cutOff: true }]), {}) })
test('swallowed outage', async () => {
  expect(await ask(await serve([{ status: 500, error: 'Down' }]), 'Hi').catch(() => 'Sorry')).toBe('Hello')
})
test('key echoed', async () => {
  await loop(await serve([{ status: 401, error: 'Invalid key ${CANARY}' }]), {}, { client: { apiKey: '${CANARY}' } })
})
test('key in url', async () => {
  const url = await serve([{ status: 400, error: 'Bad key AIza-canary-42' }])
  const reply = await fetch(url + '/v1beta/models/gemini-2.5-flash:generateContent?key=AIza-canary-42', { method: 'POST', body: '{"contents":[]}' })
  await reply.text()
})
test('odd values', async () => {
  const cycle = { big: 2n ** 70n, none: undefined, bytes: Buffer.from('hi'), error: new RangeError('no') }
  cycle.self = cycle
  await loop(await serve([{ toolCalls: [call('odd', {})] }, 'ok']), { odd: tool('odd', () => cycle) })
})
test('fallback', async () => { await ask(await serve([{ text: 'ok', model: 'mystery-1' }]), 'Hi') })
test('alias', async () => { await ask(await serve([{ text: 'ok', model: 'claude-haiku-4-5-20251001', usage: { input: 1000, output: 100, cacheRead: 10000 } }]), 'Hi') })
test('own price', async () => { await ask(await serve([{ text: 'ok', usage: { input: 1e6, output: 1e6 } }]), 'Hi', { model: 'in-house' }) })
test('same response', async () => {
  const url = await serve([{ text: 'Hello', headers: { 'x-extra': '1' } }])
  const body = JSON.stringify({ model: 'm', max_tokens: 1, messages: [{ role: 'user', content: 'Hi' }] })
  const reply = await fetch(new Request(url + '/v1/messages', { method: 'POST', body }))
  expect([reply.url, reply.type, reply.headers.get('x-extra'), reply.clone().url]).toEqual([url + '/v1/messages', 'basic', '1', reply.url])
  expect((await reply.json()).content[0].text).toBe('Hello')
  const reason = new Error('mine')
  const controller = new AbortController()
  const hanging = await fetch((await serve([{ text: 'Hel', hang: true }])) + '/v1/messages', { method: 'POST', body: body.replace('{', '{"stream":true,'), signal: controller.signal })
  const reader = hanging.body.getReader()
  await reader.read()
  controller.abort(reason)
  await expect((async () => { for (;;) await reader.read() })()).rejects.toThrow(/mine|aborted/)
  await fetch(url + '/v1/embeddings', { method: 'POST', body: '{"input":"x"}' })
})
test('fake timers', async () => {
  vi.useFakeTimers({ toFake: ['Date', 'performance', 'hrtime', 'setTimeout'] })
  try { tool('tick', () => vi.advanceTimersByTime(3_600_000) && 1)() } finally { vi.useRealTimers() }
})
test('marks', async ({ run }) => {
  const url = await serve(({ lastUser }) => 'Re: ' + lastUser)
  await run.agent('One', async (input) => { api.retrieved(['a', 'b']); await api.thread('oracle', () => ask(url, 'Sub')); return ask(url, input, { system: prompt('prompt.md') }) })
  await run.agent('Two', async (input) => { api.evalOutput('Shown'); api.recordModelCall({ model: 'gpt-4o', toolCalls: [{ name: 'x', arguments: '{"a": 1.0}' }], usage: { input: 1e6, output: 0 } }); return 7 })
})
test('soft', async ({ run }) => {
  await loop(await serve([{ toolCalls: [call('a', {})] }, 'ok']), { a() {} })
  run.record.tool_calls.pop()
  expect.soft(run).toHaveCalledTool('b')
  expect(run).not.toHaveCalledTool('c')
})
test('no capture', ({ run }) => { expect(run).not.toHaveCalledTool('delete') })
expect.extend({ toBeSlow: api.defineMatcher(async () => { await sleep(20); return { pass: false, message: 'too quick' } }) })
test('forgotten await', ({ run }) => { expect(run).toBeSlow() })
test('caught', async ({ run }) => { await expect(expect(run).toBeSlow()).rejects.toThrow('too quick') })
let tries = 0
test('retry', { retry: 2 }, () => { expect(++tries).toBe(2) })
test.skip('skipped', () => {})
test('skips itself', ({ skip }) => skip('not today'))
test.extend({ id: ({ run }, use) => use(run.record.case_id) }).extend({ shop: 'mugs' }).for([1, 2])('extended %i', (n, { shop, id }) => { expect([shop, id]).toEqual(['mugs', 'all/extended ' + n]) })
for (const name of ['../x', '😀', 'a'.repeat(500), 'Twin', 'twin', 'twin', 'twin/record.json', 'CON']) test(name, () => {})
for (const turns of [20, 80]) test('turns ' + turns, async () => {
  await loop(await serve(({ turn }) => (turn < turns ? { toolCalls: [call('read', { turn })] } : 'ok')), { read: ({ turn }) => String(turn).padEnd(2000, 'x') })
})
describe.concurrent('many', async () => {
  const url = await serve(({ turn, input }) => ({ delayMs: Number(input) % 7, ...(turn ? { text: input } : { toolCalls: [call('who', { id: input })] }) }))
  const who = tool('who', async ({ id }) => { await sleep(Number(id) % 5); return id })
  test.for(Array.from({ length: 200 }, (_, id) => String(id)))('%s', async (id, { run }) => {
    await loop(url, { who }, { input: id })
    expect(run).toHaveReceivedArg('who', 'id', id)
  })
})
`

let project
let result
let run
let records
const recordOf = (name) => records[`all/${name}`]

beforeAll(async () => {
  project = makeProject({
    'vitest.config.ts': configWith(
      `{ name: 'shop', prices: { 'in-house': { input: 1, output: 2 } } }`,
      '{ maxConcurrency: 200 }',
    ),
    'agent.ts': AGENT,
    'all.eval.test.ts': CASES,
    'prompt.md': 'Be kind.',
  })
  await project.git('init')
  await project.git('commit', '--allow-empty', '-m', 'Start')
  result = await project.evals([], { RUNRECORD_RUN_ID: 'first' })
  ;[run] = project.runs()
  records = project.records()
})

test('keeps the exact arguments, and what the handler saw on entry', async () => {
  expect(recordOf('exact')).toMatchObject({
    status: 'passed',
    suite_run_id: 'first',
    input: 'Pay',
    final_message: 'Paid.',
    temperature: 0.2,
    prompt_version: sha256('Be brief.'),
    tool_schema_hash: expect.stringMatching(/^[0-9a-f]{64}$/),
    git_sha: (await project.git('rev-parse', 'HEAD')).stdout,
    git_dirty: true,
    tool_calls: [
      {
        arguments_raw: '{"b": 42.0, "a": 9007199254740993, "b": "42"}',
        arguments_parsed: { b: '42' },
        arguments_received: { b: 42 },
        result_raw: 'ok',
        llm_call: 0,
        result_seen_by: 1,
      },
    ],
  })
  const [first, second] = recordOf('exact').llm_calls
  expect(second.request_messages).toHaveLength(3)
  expect(first.time_to_first_token_ms).toBeGreaterThan(0)
  expect(first.duration_ms).toBeGreaterThanOrEqual(first.time_to_first_token_ms)
})

test('pairs parallel calls of one tool, one of them rejected', () => {
  expect(
    recordOf('parallel').tool_calls.map((call) => [
      call.arguments_raw,
      call.arguments_received,
      call.result_raw,
      call.error,
    ]),
  ).toEqual([
    ['{"ms":"60"}', { ms: 60 }, 'waited 60', null],
    ['{"ms":"bad"}', null, 'not a number', 'not a number'],
    ['{"ms":1}', { ms: 1 }, 'waited 1', null],
  ])
})

test('takes results from the next request, also for a reused id', () => {
  expect(recordOf('reused id').tool_calls).toMatchObject([
    { call_id: 'same', result_raw: 'echo 1', arguments_received: null, duration_ms: null },
    { call_id: 'same', result_raw: 'echo 2' },
  ])
})

test('folds retries into one call, with their sleep apart', () => {
  const { llm_calls } = recordOf('retried')
  expect(llm_calls).toMatchObject([
    { retries: 2, text: 'Hello', error: null, failed_tries: [{ http_status: 529, inferred: false }, {}] },
  ])
  expect(llm_calls[0].failed_tries[0].error).toContain('Overloaded')
  expect(llm_calls[0].retry_sleep_ms).toBeGreaterThan(280)
})

test.for(['stream error', 'cut off'])('%s is a provider error that keeps the partial text', (name) => {
  expect(recordOf(name)).toMatchObject({
    status: 'errored',
    llm_calls: [{ text: 'Half of', http_status: 200, error: expect.any(String) }],
  })
})

test('gives each ending its status', () => {
  const names = [
    'swallowed outage',
    'soft',
    'no capture',
    'forgotten await',
    'caught',
    'skipped',
    'skips itself',
    'same response',
    'extended 2',
  ]
  expect(names.map((name) => recordOf(name).status)).toEqual([
    'errored',
    'failed',
    'failed',
    'failed',
    'passed',
    'skipped',
    'skipped',
    'passed',
    'passed',
  ])
  expect(recordOf('skips itself').skip_reason).toBe('not today')
  expect(recordOf('same response').llm_calls.map((call) => call.error)).toEqual([
    null,
    expect.stringContaining('Cancelled'),
  ])
  expect(result.all).not.toContain('Unhandled')
  expect(result.exitCode).toBe(1)
})

test('stores every verdict and every attempt, whatever a test does to its copy', () => {
  expect(recordOf('soft').tool_calls).toHaveLength(1)
  expect(recordOf('soft').assertions).toMatchObject([
    { pass: false, soft: true },
    { pass: true, negated: true },
  ])
  expect(run.attemptsOf('all/retry').map(({ attempt, status }) => [attempt, status])).toEqual([
    [1, 'failed'],
    [2, 'passed'],
  ])
  expect([...run.allItems()].filter((item) => item.item_id === 'all/retry')).toMatchObject([
    { verdict: 'PASS', attempt: 2 },
  ])
})

test('no credential reaches the disk', () => {
  expect(recordOf('key echoed').error.message).toContain('Invalid key [redacted]')
  const files = readdirSync(project.path('eval/runs'), { recursive: true, withFileTypes: true }).filter((entry) =>
    entry.isFile(),
  )
  expect(files.filter((file) => /canary-\d/.test(readFileSync(join(file.parentPath, file.name), 'latin1')))).toEqual([])
})

test('marks what JSON cannot hold', () => {
  expect(recordOf('odd values').tool_calls[0].result_raw).toMatchObject({
    big: { $type: 'bigint', value: '1180591620717411303424' },
    none: { $type: 'undefined' },
    bytes: { $type: 'binary', base64: 'aGk=' },
    error: { $type: 'error', name: 'RangeError' },
    self: { $type: 'cycle' },
  })
})

test('prices calls, and warns of another model but not of a snapshot', () => {
  expect(['fallback', 'alias', 'own price'].map((name) => recordOf(name).cost_usd)).toEqual([null, 0.0025, 3])
  expect(run.result.warnings).toContainEqual(expect.stringMatching(/^Gap: The reply to model call 1 broke off/))
  expect(run.result.warnings.filter((one) => !one.startsWith('Gap: '))).toEqual([
    'Requested claude-haiku-4-5, but mystery-1 was served. (1 case)',
  ])
  expect(result.stdout).toMatch(/Cost .* calls? unpriced/)
  expect(result.stdout).toContain('eval/runs/shop/first')
})

test('times by the real clock under fake timers', () => {
  expect(recordOf('fake timers').tool_calls[0].duration_ms).toBeLessThan(3_000_000)
})

test('records turns, threads, documents, prompts and handed calls', () => {
  expect(recordOf('marks')).toMatchObject({
    turns: [
      { input: 'One', output: 'Re: One' },
      { input: 'Two', output: 7 },
    ],
    threads: [{ id: '1', label: 'oracle' }],
    llm_calls: [{ thread_id: '1' }, { thread_id: null }, { model: 'gpt-4o', cost_usd: 2.5 }],
    tool_calls: [{ arguments_raw: '{"a": 1.0}', arguments_verbatim: true }],
    retrieved_doc_ids: ['a', 'b'],
    final_message: 'Shown',
    prompt_version: sha256('Be kind.'),
  })
})

test('200 concurrent cases each get their own calls', () => {
  for (let id = 0; id < 200; id++) {
    const { status, llm_calls, tool_calls, assertions } = recordOf(`many/${id}`)
    expect([
      status,
      llm_calls.length,
      llm_calls[1].text,
      tool_calls.map((call) => call.result_raw),
      assertions.length,
    ]).toEqual(['passed', 2, `${id}`, [`${id}`], 1])
  }
})

test('any name gets a safe folder of its own', () => {
  const paths = ['../x', '😀', 'a'.repeat(500), 'Twin', 'twin', 'twin (2)', 'twin/record.json', 'CON'].map((name) =>
    recordPath(recordOf(name)),
  )
  expect(new Set(paths.map((path) => path.toLowerCase())).size).toBe(8)
  for (const path of paths) expect(path.startsWith(join(run.dir, 'cases/all/'))).toBe(true)
})

test('a record grows linearly with its turns', () => {
  const size = (turns) => statSync(recordPath(recordOf(`turns ${turns}`))).size
  expect(size(80) / size(20)).toBeLessThan(4.3)
  expect(recordOf('turns 80').llm_calls[80].request_messages).toHaveLength(161)
})

test('the files fit their schemas and agree with each other', () => {
  for (const record of Object.values(records)) recordSchema.parse(record)
  const items = [...run.allItems()].map((item) => itemSchema.parse(item))
  configSchema.parse(run.config)
  const stored = JSON.parse(readFileSync(join(run.dir, 'run_result.json'), 'utf8'))
  const summary = parse(readFileSync(join(run.dir, 'summary.yaml'), 'utf8'))
  const ids = Object.keys(records).sort()
  expect(
    [items.map((item) => item.item_id), Object.keys(stored.per_case), Object.keys(summary.per_case)].map((list) =>
      list.sort(),
    ),
  ).toEqual([ids, ids, ids])
  expect(resultSchema.parse(stored)).toMatchObject({
    status: 'complete',
    partial: false,
    exit_code: 1,
    cases: { failed: 3, errored: 4, skipped: 2 },
  })
  expect(summary.judges.test).toMatchObject({ errored_cases: 4, pass_rate: stored.cases.passed / (ids.length - 2) })
})

test('a run id is never used twice', async () => {
  const again = await project.evals([], { RUNRECORD_RUN_ID: 'first' })
  expect(again.exitCode).not.toBe(0)
  expect(again.all).toContain('already exists, and a run is never overwritten')
  expect(project.runs()[0].result).toEqual(run.result)
})

test('list and show take an id, a path or latest', async () => {
  const [list, byId, byPath, latest, missing] = await Promise.all([
    project.cli(['list', '--json']),
    project.cli(['show', 'first']),
    project.cli(['show', run.dir, 'exact']),
    project.cli(['show', 'latest', 'all/retry', '--json']),
    project.cli(['show', 'frist']),
  ])
  expect(JSON.parse(list.stdout)).toMatchObject([{ run_id: 'first', name: 'shop', status: 'complete', failed: 3 }])
  expect(byId.stdout).toMatch(/FAIL +all\/soft/)
  expect(byPath.stdout).toContain('raw       {"b": 42.0, "a": 9007199254740993, "b": "42"}')
  expect(JSON.parse(latest.stdout)).toHaveLength(2)
  expect([missing.exitCode, missing.stderr]).toEqual([2, expect.stringContaining('Did you mean "first"?')])
})
