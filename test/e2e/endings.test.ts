import { existsSync } from 'node:fs'
import { expect, test } from 'vitest'
import { scriptedProvider } from '../../src/testing.js'
import { AGENT, IMPORTS } from '../support/agents.js'
import { configWith, HELD_LIMITS, makeProject } from '../support/project.js'
import { until } from '../support/until.js'

const REFUND = {
  name: 'issue_refund',
  arguments_raw: '{"cents": "42"}',
  arguments_received: { cents: 42 },
  result_raw: 'sent',
}

/** A case that issues a refund and then waits for a reply that never comes, until `provider.hangs` is cleared. */
async function hangingProject(config = configWith()) {
  const state = { hangs: true }
  const provider = await scriptedProvider(({ turn, input }) => {
    if (input !== 'Hi') return 'Fine.'
    return turn === 0
      ? { toolCalls: [{ name: 'issue_refund', arguments: REFUND.arguments_raw }] }
      : { text: 'I have', hang: state.hangs }
  })
  const cases = `${IMPORTS}
    import { writeFileSync } from 'node:fs'
    const refund = tool('issue_refund', () => 'sent')
    test('before', async () => { await ask(URL_, prompt('prompt.md')) })
    const limit = globalThis.heldLimit?.(1)
    let late, beginNext
    const next = new Promise((resolve) => (beginNext = resolve))
    test('hangs', { timeout: limit?.ms ?? 120000 }, async ({ run }) => {
      writeFileSync('worker.pid', String(process.pid))
      if (limit) vi.waitUntil(() => run.record.llm_calls[1]?.text, { timeout: 90000 }).then(limit.expire)
      late = loop(URL_, { issue_refund: ({ cents }) => refund({ cents: Number(cents) }) }).catch(async () => { await next; refund({ late: true }); await ask(URL_, 'Late') })
      await late
    })
    test('after', async () => { beginNext(); await late.catch(() => {}); await ask(URL_, 'After') })`
  const project = makeProject(
    { 'vitest.config.ts': config, 'agent.ts': AGENT, 'a.eval.test.ts': cases, 'prompt.md': 'Before' },
    { MODEL_URL: provider.url },
  )
  return {
    project,
    provider,
    state,
    hanging: () => until(() => provider.requests.some((request) => request.turn === 1)),
  }
}

test('a timeout aborts the model call, keeps the refund, and keeps late work out of the next case', async () => {
  const { project, provider } = await hangingProject()
  const { exitCode, all } = await project.evals([], HELD_LIMITS)
  const records = project.records()
  expect([exitCode, project.runs()[0].status]).toEqual([1, 'complete'])
  expect(all).toContain('Test timed out in 10000000ms')
  expect(records['a/hangs']).toMatchObject({
    status: 'timed_out',
    tool_calls: [REFUND],
    llm_calls: [{}, { text: 'I have', error: expect.stringContaining('timed out') }],
  })
  expect(records['a/after']).toMatchObject({ status: 'passed', tool_calls: [], llm_calls: [{}] })
  expect(provider.requests.map(({ input, aborted }) => [input, aborted])).toEqual([
    ['Before', false],
    ['Hi', false],
    ['Hi', true],
    ['After', false],
  ])
})

test.for([
  ['Ctrl-C', (main) => process.kill(-main, 'SIGINT')],
  ['SIGKILL of the worker', (_, worker) => process.kill(worker, 'SIGKILL')],
])('after %s the refund is kept, and no gate makes the run green', async ([, kill]) => {
  const { project, hanging } = await hangingProject(configWith('{ gate: { minPassRate: 0 } }'))
  const vitest = project.evals([], {}, { detached: true })
  await hanging()
  expect(project.runs()[0].status).toBe('running')
  kill(vitest.pid, Number(project.read('worker.pid')))
  expect((await vitest).exitCode).toBeGreaterThan(0)
  const [run] = project.runs()
  expect(run).toMatchObject({ status: 'incomplete', result: { cases: { passed: 1, errored: 1 } } })
  expect(project.records()['a/hangs']).toMatchObject({ status: 'killed', tool_calls: [REFUND] })
  expect(existsSync(`${run.dir}/cases/a/hangs/record.json`)).toBe(true)
})

test('after SIGKILL of the main process the run opens, the worker stops, and resume finishes it', async () => {
  const { project, provider, state, hanging } = await hangingProject()
  const vitest = project.evals()
  await hanging()
  vitest.kill('SIGKILL')
  await vitest
  await until(() => provider.requests.at(-1).aborted)
  const [killed] = project.runs()
  expect(killed).toMatchObject({ status: 'incomplete', result: null })
  expect(project.records()['a/hangs']).toMatchObject({ status: 'killed', tool_calls: [REFUND] })
  expect([...killed.allItems()].map((item) => [item.item_id, item.verdict])).toEqual([
    ['a/before', 'PASS'],
    ['a/hangs', 'ERROR'],
  ])

  state.hangs = false
  project.write({ 'prompt.md': 'Edited' })
  const refused = await project.cli(['resume', 'latest'])
  expect([refused.exitCode, refused.stderr]).toEqual([2, expect.stringContaining('prompt.md (prompt)')])
  project.write({ 'prompt.md': 'Before' })
  const resumed = await project.cli(['resume', 'latest', '--json'])
  expect(JSON.parse(resumed.stdout)).toMatchObject({
    status: 'complete',
    resumed_from: killed.id,
    result: { partial: false, cases: { passed: 3, skipped: 0 } },
  })
  expect(provider.requests.filter(({ input }) => input === 'Before')).toHaveLength(1)
  expect(Object.keys(project.records())).toEqual(['a/after', 'a/before', 'a/hangs'])
})

test('a folder that cannot be made is a loud failure', async () => {
  const project = makeProject({
    'a.eval.test.ts': "import { test } from 'vitest-runrecord'\ntest('a', () => {})",
    taken: '',
  })
  const { exitCode, all } = await project.evals([], { AGENT_EVAL_RUNS_DIR: 'taken/runs' })
  expect(exitCode).toBe(1)
  expect(all).toMatch(/Cannot write .*taken\/runs.* set AGENT_EVAL_RUNS_DIR/)
})

test.runIf(existsSync('/dev/full'))(
  'a full disk fails the run whatever its gate says, and the agent is not disturbed',
  async () => {
    const cases = `${IMPORTS}
    import { symlinkSync, writeFileSync } from 'node:fs'
    test('full', async ({ run }) => {
      symlinkSync('/dev/full', run.path.replace('record.json', 'replies.raw'))
      writeFileSync('answer.txt', await ask((await scriptedProvider(['Hello'])).url, 'Hi'))
      ;(await import('node:fs')).rmSync(run.path.replace('record.json', 'replies.raw'))
    })
    test('fine', () => {})`
    const project = makeProject({
      'vitest.config.ts': configWith('{ gate: { minPassRate: 0 } }'),
      'agent.ts': AGENT,
      'a.eval.test.ts': cases,
    })
    const { exitCode, all } = await project.evals()
    expect([exitCode, project.read('answer.txt'), project.runs()[0].status]).toEqual([1, 'Hello', 'incomplete'])
    expect(all).toContain('The disk is full')
  },
)
