// A hand-written loop whose handlers write to a file, through the life of a suite.
import { existsSync, readdirSync, rmSync } from 'node:fs'
import { afterAll, beforeAll, describe, expect, test } from 'vitest'
import { RunReader } from '../../src/store/open-run.js'
import { scriptedProvider } from '../../src/testing.js'
import { configWith, makeProject } from '../support/project.js'

const KEY = 'sk-proj-Zq8xWv3Lk9Jh5Gf2Ds7Ap1Mn4Bc6Xz0Ty'
const agent = `import { appendFileSync } from 'node:fs'
import { tool } from 'vitest-runrecord/agent'
const ran = (name) => appendFileSync('ran.log', name + '\\n')
let balance = 0
export const tools = {
  pay: tool('pay', async ({ cents }) => (ran('pay'), { balance: (balance += cents), key: process.env.SHOP_API_KEY })),
  wipe: tool('wipe', async () => ran('wipe')),
  add: tool('add', (a, b) => (ran('add'), a + b)),
  rich: tool('rich', async () => (ran('rich'), [new Date(5), 7n, new Map([[1, new Set('a')]]), Buffer.from('x'), new Float32Array([1.5]), undefined, 'a\\nb', { $lines: [1] }])),
  count: tool('count', async function* () { ran('count'); yield 1; yield 2; return 3 }),
  broken: tool('broken', async () => { ran('broken'); throw Object.assign(new TypeError('down'), { status: 503 }) }),
  odd: tool('odd', async () => (ran('odd'), { rows: [new URL('http://shop')] })),
}
export async function agent(content, own = {}) {
  const messages = [{ role: 'system', content: 'Help.\\nBe brief.' }, { role: 'user', content }]
  const offered = ['pay', 'wipe'].map((name) => ({ type: 'function', function: { name } }))
  for (;;) {
    const reply = await fetch(process.env.MODEL + '/v1/chat/completions', { method: 'POST',
      headers: { authorization: 'Bearer ' + process.env.SHOP_API_KEY }, body: JSON.stringify({ model: 'm', messages, tools: offered }) })
    const { message } = (await reply.json()).choices[0]
    if (!message.tool_calls) return message.content
    messages.push(message)
    for (const { id, function: call } of message.tool_calls) {
      const args = { ...JSON.parse(call.arguments), idempotency_key: Math.random() }
      const result = await { ...tools, ...own }[call.name](args).catch((error) => error.message)
      messages.push({ role: 'tool', tool_call_id: id, content: JSON.stringify(result.balance ?? result) })
    }
  }
}`
const head = `import { afterAll, beforeAll, describe as plainDescribe, it, vi } from 'vitest'
import { dataset, describe, test } from 'vitest-runrecord'
import { agent, tools } from './agent.js'
`
const suite = `${head}
test('pays twice', { trials: 2 }, async ({ run, expect }) => expect(await run.agent('pay 5, pay 5', agent)).toBe('5 10'))
test('wipes', async ({ run, expect }) => expect(await run.agent('wipe', agent)).toContain('not allowed'))
test('retries', async ({ run, expect }) => {
  const pay = run.mockTool('pay').mockRejectedValueOnce(new Error('503'))
  expect(await run.agent('pay 1, pay 1', agent)).toBe('"503" 11')
  expect(pay).toHaveBeenCalledTimes(2)
  expect(pay).toHaveBeenCalledWith(expect.objectContaining({ cents: 1 }))
})
test('aside', async ({ run, expect }) => {
  const { balance } = await run.aside(() => tools.pay({ cents: 0 }))
  expect(await run.agent('pay 3, pay 0', agent)).toBe([3, 3].map((more) => balance + more).join(' '))
  expect(run.record.tool_calls).toHaveLength(2)
  await expect(run.aside(() => tools.wipe())).rejects.toThrow('not allowed')
})
test('converses', async ({ run, expect }) => {
  const pay = run.mockTool('pay', async () => 'paid')
  await run.converse((message) => agent(message), { user: ['pay 1', 'pay 2'] })
  expect(pay).toHaveBeenCalledTimes(2)
})
test('values', async ({ expect }) => {
  expect([tools.add(1, 2), tools.add(1, 3)]).toEqual([3, 4])
  expect(await tools.rich()).toStrictEqual([new Date(5), 7n, new Map([[1, new Set('a')]]), Buffer.from('x'), new Float32Array([1.5]), undefined, 'a\\nb', { $lines: [1] }])
  const steps = tools.count()
  expect([await steps.next(), await steps.next(), await steps.next()].map(({ value }) => value)).toEqual([1, 2, 3])
  const error = await tools.broken().catch((thrown) => thrown)
  expect([error instanceof TypeError, error.message, error.status]).toEqual([true, 'down', 503])
})`
const edges = `${head}
import { judge } from 'vitest-runrecord/judge'
const outcomes = []
beforeAll(() => tools.wipe().catch((error) => outcomes.push(error.message)))
test('outside a case', ({ expect }) => expect(outcomes[0]).toContain('outside any test'))
let late, release
describe('denied', { tools: { pay: 'deny' } }, () => {
  test('leaves work behind', () => { late = new Promise((resolve) => (release = resolve)).then(() => tools.pay({ cents: 1 })) })
  test('times out', { timeout: 20 }, ({ signal }) => new Promise((resolve) => signal.addEventListener('abort', resolve)).then(() => tools.pay({ cents: 1 })))
  test('under a judge', { judges: [judge({ name: 'payer', grade: async () => !!(await tools.pay({ cents: 1 })) })] }, ({ run }) => run.agent('hi', agent))
  test('in run.state', ({ run }) => run.state('paid', () => tools.pay({ cents: 1 })))
  test('through a mock', async ({ run, expect }) => {
    run.mockTool('pay', (args) => tools.pay(args))
    await expect(tools.pay({ cents: 1 })).rejects.toThrow('not allowed')
  })
  test.cases(dataset([{ id: 'row', input: 'pay 1, pay 1, pay 1, wipe', tool_results: { pay: { $sequence: [{ $error: 503 }, { balance: 9 }] } } }], { tools: { wipe: 'deny' } }),
    { tools: { add: 'live' } }, async ({ run, row, expect }) => expect(await run.agent(row.input, agent)).toMatch(/^"503" 9 9 .*not allowed/))
})
test('after its case', ({ expect }) => (release(), expect(late).rejects.toThrow('after its test had ended')))
describe('beside a reset', { concurrent: true, tools: { pay: 'live' } }, () => {
  const { promise, resolve } = ((resolve, promise = new Promise((done) => (resolve = done))) => ({ promise, resolve }))()
  test('keeps its mock', async ({ run, expect }) => {
    run.mockTool('pay').mockResolvedValue('mocked')
    await promise
    expect(await tools.pay({ cents: 1 })).toBe('mocked')
  })
  test('resets', async () => { await new Promise((done) => setTimeout(done, 50)); vi.resetAllMocks(); resolve() })
})
for (const nth of [1, 2]) test('imports its agent ' + nth, { tools: { lazy: 'deny' } }, async ({ run }) => run.agent('hi', (await import('./lazy.js')).ask))
test('bypasses its wrapper', { tools: { pay: 'deny' } }, ({ run }) => run.agent('pay 1', (input) => agent(input, { pay: async () => 'paid' })))
test('runs a tool that it did not offer', { tools: { add: 'deny' } }, ({ run }) => run.agent('add 1', (input) => agent(input, { add: async () => 1 })))
test('refuses the call itself', { tools: { pay: 'deny' } }, ({ run }) => run.agent('pay 1', (input) => agent(input, { pay: async () => ({ error: 'too little' }) })))
const isDenied = ({ expect }) => expect(tools.pay({ cents: 1 })).rejects.toThrow('not allowed')
describe('plain', { tools: { pay: 'live' } }, () => {
  it('test', { tools: { pay: 'deny' } }, isDenied)
  it.concurrent.for([1])('form', { tools: { pay: 'deny' } }, (_, context) => isDenied(context))
  plainDescribe('describe', { tools: { pay: 'deny' } }, () => plainDescribe('inner', () => it('test', isDenied)))
  plainDescribe('outer', { tools: { pay: 'live' } }, () => describe('nearer', { tools: { pay: 'deny' } }, () => plainDescribe('inner', () => test('test', isDenied))))
})
test('unrecordable', { tools: { odd: 'auto' } }, () => tools.odd())
test('misspelt', { tools: { wpie: 'deny' } }, () => {})`

const config = (more = '') =>
  configWith(
    `{ tools: { '*': process.env.POLICY ?? 'replay', 'wip*': 'deny' }, replay: { ignore: ['idempotency_key'], ${more} }, report: false }`,
  )
const provider = await scriptedProvider(({ turn, input, toolResults }) => {
  const [name, cents] = input.split(', ')[turn]?.split(' ') ?? []
  return name && name !== 'hi'
    ? { toolCalls: [{ name, arguments: { cents: Number(cents ?? 0) } }] }
    : toolResults.join(' ') || 'Hi'
})
afterAll(() => provider.close())

function open(files) {
  const project = makeProject({ 'agent.js': agent, ...files }, { MODEL: provider.url, SHOP_API_KEY: KEY })
  const run = async (act) => {
    rmSync(project.path('ran.log'), { force: true })
    const before = provider.requests.length
    const { exitCode, all } = await act()
    const ran = existsSync(project.path('ran.log')) ? project.read('ran.log').trim().split('\n') : []
    return { exitCode, all, ran, modelCalls: provider.requests.length - before, records: project.records() }
  }
  return { project, run, evals: (args?, env?) => run(() => project.evals(args, env)) }
}

describe('from earlier runs', () => {
  const { project, run, evals } = open({ 'vitest.config.ts': config(), 'a.eval.test.ts': suite })
  let live, replayed, rescored, edged
  beforeAll(async () => {
    live = await evals([], { POLICY: 'live', RUNRECORD_RUN_ID: 'live' })
    project.write({ 'a.eval.test.ts': suite.replace('trials: 2', 'trials: 1') })
    replayed = await evals([], { RUNRECORD_RUN_ID: 'replayed' })
    rescored = await run(() => project.cli(['rescore', 'replayed']))
    project.write({
      'a.eval.test.ts': `${head}test('pays twice', { trials: 3 }, ({ run }) => run.agent('pay 5', agent))
test('retries', ({ run }) => run.agent('pay 2', agent))
test('values', () => [1, 2].map(() => tools.add(1, 2)))`,
      'edges.eval.test.ts': edges,
      'lazy.js': `import { tool } from 'vitest-runrecord/agent'
await new Promise((resolve) => setTimeout(resolve))
const make = (name) => tool(name, () => {})
;['lazy'].map(make)
export const ask = (content) => fetch(process.env.MODEL + '/v1/chat/completions', { method: 'POST', body: JSON.stringify({ model: 'm',
  messages: [{ role: 'user', content }], tools: [{ type: 'function', function: { name: 'lazy' } }] }) }).then((reply) => reply.text())`,
    })
    edged = await evals()
  })

  test('the model is live and no handler runs', () => {
    expect(live.ran).toContain('pay')
    expect(replayed.records['a/pays twice'].status, replayed.all).toBe('passed')
    expect(replayed.records['a/values'].status, replayed.all).toBe('passed')
    expect(replayed.records['a/aside'].status, replayed.all).toBe('passed')
    expect(replayed.ran).toEqual([])
    expect(replayed.modelCalls).toBeGreaterThan(5)
  })

  test('a trial that never ran before uses the recordings of the others', () => {
    expect(edged.records['a/pays twice']).toMatchObject({ trial: 3, status: 'passed', output: '5' })
  })

  test('a miss shows the nearest call and the argument that differs', () => {
    expect(edged.records['a/retries'].status).toBe('errored')
    expect(edged.records['a/retries'].error.message).toMatch(
      /nearest of .* is pay\(\{"cents":1,.*differs at cents\n {2}recorded: 1\n {2}sent: +2\n/,
    )
    expect(edged.records['a/values'].error.message).toContain('made 2 times now')
  })

  test('a re-score runs no handler', () => {
    expect(rescored.ran, rescored.all).toEqual([])
    for (const name of ['wipes', 'aside', 'converses'])
      expect(rescored.records[`a/${name}`].status, rescored.all).toBe('passed')
  })

  test('no call escapes its policy', () => {
    expect(edged.ran, edged.all).toEqual(['odd'])
    for (const name of [
      'outside a case',
      'after its case',
      'imports its agent 2',
      'denied/through a mock',
      'denied/row',
      'beside a reset/keeps its mock',
      'plain/test',
      'plain/form',
      'plain/describe/inner/test',
      'plain/outer/nearer/inner/test',
    ])
      expect(edged.records[`edges/${name}`], name).toMatchObject({ error: null, status: 'passed' })
    expect(edged.records['edges/denied/under a judge'].error.message).toContain('by the judge')
    expect(edged.records['edges/denied/in run.state'].error.message).toContain('in run.state')
  })

  test('a loop that goes round its wrapper errors, unless it may have refused the call itself', () => {
    const bypass = expect.stringContaining('its real handler may have run')
    for (const name of ['bypasses its wrapper', 'runs a tool that it did not offer'])
      expect(edged.records[`edges/${name}`]).toMatchObject({ status: 'errored', error: { message: bypass } })
    expect(edged.records['edges/refuses the call itself']).toMatchObject({ status: 'passed', warnings: [bypass] })
  })

  test('a value that cannot come back is refused by name', () => {
    expect(edged.records['edges/unrecordable'].error.message).toContain(
      '"odd" cannot be recorded: result.rows[0] is an instance of URL',
    )
  })

  test('a misspelt name is reported with the nearest', () => {
    expect(edged.all).toContain('"wpie" fits no tool of this run. Did you mean "wipe"?')
  })
})

test('recordings in git behave like snapshots', async () => {
  const { project, run, evals } = open({
    'vitest.config.ts': config(`dir: 'eval/recordings'`),
    'a.eval.test.ts': `${suite.replace('trials: 2', '')}\ntest('old', ({ run }) => run.agent('hi', agent))`,
  })
  const REPLAY = { RUNRECORD_MODE: 'replay' }
  const files = () =>
    Object.fromEntries(
      readdirSync(project.path('eval/recordings/a')).map((name) => [
        name.replace(/~.*|\.json/, ''),
        project.read(`eval/recordings/a/${name}`),
      ]),
    )

  const first = await evals(['-u'])
  expect(first.exitCode, first.all).toBe(0)
  expect(first.ran).not.toContain('wipe')
  const recorded = files()
  expect(Object.keys(recorded)).toHaveLength(7)
  expect(Object.values(recorded).join()).not.toContain(KEY.slice(10))

  rmSync(project.path('eval/runs'), { recursive: true })
  project.write({ 'a.eval.test.ts': suite.replace('trials: 2', ''), 'eval/recordings/notes.json': '{}' })
  const replayed = await evals([], REPLAY)
  expect(replayed, replayed.all).toMatchObject({ exitCode: 0, ran: [], modelCalls: 0 })
  expect(replayed.all).toMatch(/1 obsolete file.*\n.*eval\/recordings\/a\/old\.json/)
  expect(files()).toEqual(recorded)
  const rescored = await run(() => project.cli(['rescore', 'latest']))
  expect(rescored.records['a/retries'].status, rescored.all).toBe('passed')

  const again = await evals(['-u'])
  expect(again, again.all).toMatchObject({ exitCode: 0, ran: [], modelCalls: 0 })
  const { old: _, ...kept } = recorded
  expect(files()).toEqual(kept)
  expect(project.read('eval/recordings/notes.json')).toBe('{}')

  const conflicted = kept.retries.replace('\t"attempts"', '<<<<<<< HEAD\n\t"attempts"')
  project.write({ 'eval/recordings/a/retries.json': conflicted })
  const refused = await evals(['-u'])
  expect(refused).toMatchObject({ exitCode: 1, ran: [], modelCalls: 0 })
  expect(refused.all).toContain('eval/recordings/a/retries.json:5: this recording has a merge conflict')
  expect(files()).toEqual({ ...kept, retries: conflicted })
})

test("an input suite's subprocess obeys --tool", async () => {
  const { project, run } = open({
    'main.js': `import { agent } from './agent.js'\nexport const main = ({ say }) => agent(say, {})`,
    'inputs.json': JSON.stringify([{ id: 'a', goal: 'Wipe', args: { say: 'wipe' }, working_dir: 'work' }]),
    'work/empty': '',
  })
  const { all, records } = await run(() =>
    project.cli(['run', '--agent', 'main.js', '--inputs', 'inputs.json', '--tool', 'wipe=deny']),
  )
  expect(records.a.tool_calls, all).toMatchObject([{ name: 'wipe', answered_by: 'denial' }])
  expect(existsSync(`${project.runs()[0].dir}/cases/a/workdir/ran.log`)).toBe(false)

  project.write({
    'graders.js': `import { judge } from 'vitest-runrecord/judge'\nexport default [judge({ name: 'any', grade: () => true })]`,
  })
  const flags = ['--agent', 'main.js', '--inputs', 'inputs.json', '--graders', 'graders.js', '--tool', 'wipe=deny']
  const compared = await project.cli(['compare', '--model', 'other', '--json', ...flags])
  expect(compared.exitCode, compared.all).toBe(0)
  const [[record]] = new RunReader(JSON.parse(compared.stdout).variants[1].run).cases()
  expect(record.tool_calls).toMatchObject([{ name: 'wipe', answered_by: 'denial' }])
})
