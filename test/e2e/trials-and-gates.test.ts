import { expect, test } from 'vitest'
import { scriptedProvider } from '../../src/testing.js'
import { AGENT, IMPORTS } from '../support/agents.js'
import { configWith, HELD_LIMITS, JSON_REPORT, makeProject } from '../support/project.js'

test('trials have their own records and timeouts, and one verdict for the case', async () => {
  const cases = `${IMPORTS}
    import { z } from 'zod'
    const trial = (run) => run.record.trial
    test('four of five', { trials: 5, minTrialPassRate: 0.8 }, ({ run }) => { expect.soft(trial(run)).not.toBe(2) })
    test('all needed', { trials: 3, retry: 1 }, ({ run }) => { expect(trial(run)).not.toBe(1) })
    test('retried', { trials: 2, retry: 1 }, ({ run }) => { expect(run.record.attempt).toBe(2) })
    test('one hangs', { trials: 3, minTrialPassRate: 0.5, timeout: heldLimit(1).ms }, async ({ run, signal }) => {
      expect(signal.aborted).toBe(false)
      if (trial(run) === 1) await new Promise(heldLimit(1).expire)
    })
    test('suite-wide', ({ expect }) => { expect.assertions(1); expect(1).toBe(1) })
    describe('suite', { trials: 4 }, () => { test('inherits', () => {}) })
    test.cases(dataset('rows.csv', { schema: z.object({ id: z.string(), zip: z.string(), cents: z.number() }), trials: 3 }), ({ row, expect }) => {
      expect(row).toEqual({ id: 'mug', zip: '00123', cents: 4200 })
    })`
  const project = makeProject({
    'agent.ts': AGENT,
    'a.eval.test.ts': cases,
    'rows.csv': 'id,zip,cents,tags,goal\nmug,00123,4200,damaged,Refund it\n',
  })
  const { stderr, exitCode } = await project.evals(JSON_REPORT, { ...HELD_LIMITS, RUNRECORD_TRIALS: '2' })
  const [run] = project.runs()
  const statuses = (name) => run.attemptsOf(`a/${name}`).map((one) => `${one.trial}.${one.attempt} ${one.status}`)

  expect(JSON.parse(project.read('report.json')).testResults[0].assertionResults.map((one) => one.status)).toEqual([
    'passed',
    'failed',
    'passed',
    'passed',
    'passed',
    'passed',
    'passed',
  ])
  expect(project.read('report.json')).toContain('2 of 3 trials passed, and 3 must. Failed trials: 1.')
  expect(statuses('four of five')).toEqual(['1.1 passed', '2.1 failed', '3.1 passed', '4.1 passed', '5.1 passed'])
  expect(statuses('all needed')).toEqual(['1.1 failed', '1.2 failed', '2.1 passed', '3.1 passed'])
  expect(statuses('retried')).toEqual(['1.1 failed', '1.2 passed', '2.1 failed', '2.2 passed'])
  expect(statuses('one hangs')).toEqual(['1.1 timed_out', '2.1 passed', '3.1 passed'])
  expect([statuses('suite/inherits').length, statuses('suite-wide').length]).toEqual([4, 2])
  expect(run.attemptsOf('a/mug')).toMatchObject([{ goal: 'Refund it', tags: ['damaged'] }, { trial: 2 }, { trial: 3 }])
  expect([...run.allItems()].find((item) => item.item_id === 'a/mug')).toMatchObject({
    dataset_version: expect.any(String),
    input_sha256: expect.any(String),
  })
  expect(run.result).toMatchObject({
    cases: { passed: 6, failed: 1 },
    tags: { damaged: { passed: 1 } },
    flaky: ['a/all needed', 'a/four of five', 'a/one hangs', 'a/retried'],
  })
  expect(run.result.pass_k.at(-1)).toEqual({ k: 5, cases: 1, pass_at_k: 1, pass_hat_k: 0 })
  expect([exitCode, stderr]).toEqual([1, expect.stringContaining('85.7% of 7 cases (95% interval 48.7% to 97.4%)')])
})

test('neither a later skip nor the writing of a snapshot hides a failed trial', async () => {
  const cases = `import { recordModelCall, test } from 'vitest-runrecord'
    test('b', { trials: 2 }, ({ run, expect }) => {
      recordModelCall({ toolCalls: [{ name: 'step_' + run.record.trial, arguments: '{}' }] })
      expect(run).toMatchTrajectorySnapshot()
    })
    test('a', { trials: 3 }, ({ run, skip, expect }) => { if (run.record.trial === 2) skip(); expect(run.record.trial).toBe(3) })`
  const project = makeProject({ 'a.eval.test.ts': cases })
  expect((await project.evals(['-u', '--reporter=default'])).all).toContain('1 of 3 trials passed, and 3 must')
  expect(project.runs()[0].result).toMatchObject({ cases: { failed: 2 }, problems: [] })
  expect(project.read('__snapshots__/a.eval.test.ts.snap')).toContain('step_1')
})

const EIGHT_OF_TEN = `import { test } from 'vitest-runrecord'
  test.for([0, 1, 2, 3, 4, 5, 6, 7, 8, 9])('case %i', (n, { expect }) => { expect(n).toBeLessThan(8) })`
const gated = (files, gate = '{ minPassRate: 0.7 }') =>
  makeProject({ 'vitest.config.ts': configWith(`{ gate: ${gate} }`), 'a.eval.test.ts': EIGHT_OF_TEN, ...files })

test('a met gate forgives failed cases, and a baseline gate compares with the last run', async () => {
  const project = gated({}, "{ minPassRate: 0.7, baseline: 'latest' }")
  const met = await project.evals()
  expect([met.exitCode, met.stdout]).toEqual([
    0,
    expect.stringContaining('met  minPassRate: 80.0% (8 of 10), needs at least 70.0%'),
  ])
  project.write({ 'a.eval.test.ts': EIGHT_OF_TEN.replace('toBeLessThan(8)', 'toBeLessThan(0)') })
  const worse = await project.evals()
  expect([worse.exitCode, worse.stdout]).toEqual([1, expect.stringContaining('FAILED  baseline')])

  await project.evals()
  const [, red, green] = project.runs()
  const { stdout } = await project.cli(['diff', 'gate-baseline', '--format', 'markdown'])
  expect([stdout.includes(green.id), stdout.includes(red.id)], stdout).toEqual([true, false])
  expect((await project.cli(['why', 'gate-baseline', green.id])).stderr).toContain('no complete run to compare with')
})

test("a judge's gate forgives that judge's failures, and no other fault of the same case", async () => {
  const cases = `import { judge, test } from 'vitest-runrecord'
    const strict = judge({ name: 'strict', grade: () => false })
    const judged = (name, check) => test(name, { judges: [strict] }, async (context) => {
      await context.run.agent('Hi', () => 'Hello')
      await check(context)
    })
    judged('by option', () => {})
    judged('by matcher', ({ run, expect }) => expect(run).toPassJudge(strict))
    judged('our matcher too', ({ run, expect }) => expect(run).toHaveCalledTool('refund'))
    judged('a plain matcher too', ({ expect }) => expect(1).toBe(2))`
  const { exitCode, stdout } = await gated(
    { 'a.eval.test.ts': cases },
    '{ judges: { strict: { minMean: 0 } } }',
  ).evals()
  expect([exitCode, stdout]).toEqual([1, expect.stringContaining('other cases: 2 cases did not pass')])
})

test.for([
  [
    'a file that fails to load',
    { 'b.eval.test.ts': "throw new Error('broken import')" },
    [],
    'b.eval.test.ts failed to load: broken import',
  ],
  [
    'an unhandled error',
    {
      'b.eval.test.ts':
        "import { test } from 'vitest'\ntest('b', async () => { Promise.reject(new Error('stray')); await new Promise((done) => setTimeout(done, 20)) })",
    },
    [],
    'Unhandled error: stray',
  ],
  [
    'a failed unit test',
    { 'u.test.ts': "import { test } from 'vitest'\ntest('u', () => { throw new Error('no') })" },
    ['--project', 'unit'],
    'u.test.ts failed',
  ],
  [
    'a forbidden .only',
    { 'b.eval.test.ts': "import { test } from 'vitest'\ntest.only('b', () => {})" },
    ['--allowOnly=false'],
    'b failed outside its record',
  ],
  ['zero cases', {}, ['-t', 'nothing'], 'No case was scored'],
])('a gate never forgives %s', async ([, files, args, said]) => {
  const { exitCode, stdout } = await gated(files).evals(args)
  expect([exitCode, stdout]).toEqual([1, expect.stringContaining(said)])
})

const twoFiles = (body, count, beside = '') =>
  Object.fromEntries(
    ['a', 'b'].map((name) => [
      `${name}.eval.test.ts`,
      `${IMPORTS}\nfor (let n = 0; n < ${count}; n++) { test.concurrent('c' + n, async () => { ${body} }); ${beside} }`,
    ]),
  )

test('concurrency holds over all workers, and a 429 holds back new cases without timing them out', async () => {
  const seen = { inFlight: 0, most: 0 }
  const provider = await scriptedProvider(async ({ index }) => {
    if (index === 8) return { status: 429, error: 'Slow down', headers: { 'retry-after': '4' } }
    seen.most = Math.max(seen.most, ++seen.inFlight)
    await new Promise((done) => setTimeout(done, 150))
    seen.inFlight--
    return 'ok'
  })
  // The limit is shorter than the wait. It is on cases that do nothing, so that only the wait could use it up.
  const idle = "test.concurrent('idle' + n, { timeout: 3500 }, () => {})"
  const files = twoFiles("await ask(URL_, 'Hi').catch(() => {})", 15, idle)
  const project = makeProject(
    { 'vitest.config.ts': configWith('{ concurrency: 7 }', '{ maxWorkers: 2 }'), 'agent.ts': AGENT, ...files },
    { MODEL_URL: provider.url },
  )
  const { exitCode, all } = await project.evals()
  expect(exitCode, all).toBe(0)
  expect(seen.most).toBeLessThanOrEqual(7)
  const records = Object.values(project.records())
  const starts = records.map(({ started_at }) => Date.parse(started_at)).sort((a, b) => a - b)
  expect(Math.max(...starts.slice(1).map((start, at) => start - starts[at]))).toBeGreaterThan(1500)
  expect(records.flatMap(({ llm_calls }) => llm_calls.map((call) => call.queued_ms))).toEqual(Array(30).fill(0))
})

test('a spent budget skips the rest and fails the run', async () => {
  const provider = await scriptedProvider(() => ({ text: 'ok', usage: { input: 1e6, output: 0 } }))
  const config = configWith('{ budgetUsd: 2.5, concurrency: 1, gate: { minPassRate: 0.5 } }')
  const project = makeProject(
    { 'vitest.config.ts': config, 'agent.ts': AGENT, ...twoFiles("await ask(URL_, 'Hi')", 4) },
    { MODEL_URL: provider.url },
  )
  const { exitCode, stdout } = await project.evals()
  expect([exitCode, provider.requests.length]).toEqual([1, 3])
  expect(stdout).toContain('The budget ran out, and 5 cases did not start')
  expect(project.runs()[0].result).toMatchObject({ status: 'incomplete', cases: { passed: 3, skipped: 5 } })
})
