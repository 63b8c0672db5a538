import { afterAll, beforeAll, expect, test } from 'vitest'
import type { RunRecord } from '../../src/record/schema.js'
import { RunReader } from '../../src/store/open-run.js'
import { scriptedProvider } from '../../src/testing.js'
import { makeProject } from '../support/project.js'

const files = {
  'evals/kind.md': '---\nmodel: anthropic:m\n---\nBe kind.',
  'evals/judges.ts': `import { judge } from 'vitest-runrecord'
import { limit } from './limit'
// Hashed alike under Vitest and under the command.
export default judge({ name: 'short', grade: (record): boolean => record.final_message!.length < limit() })`,
  'evals/limit.ts': 'export const limit = (): number => 10',
  'evals/a.eval.test.ts': `import { judge, test } from 'vitest-runrecord'
import short from './judges'
const broken = judge({ name: 'broken', rubric: 'x', model: () => 'Maybe.' })
const say = (run, text) => run.agent('Hi', () => text)
const cases = {
  passes: (it) => it.toPassJudge('./kind.md'),
  negated: (it) => it.not.toPassJudge(short),
  error: (it) => it.toPassJudge(broken),
  negated_error: (it) => it.not.toPassJudge(broken),
  advisory: (it) => it.toPassJudge(judge({ name: 'no', grade: () => false, advisory: true })),
  not_a_judge: (it) => it.toPassJudge(() => true),
}
for (const [name, check] of Object.entries(cases)) {
  test(name, async ({ run, expect }) => {
    await say(run, 'Hello there')
    await check(expect(run))
  })
}
test('forgotten', async ({ run, expect }) => {
  await say(run, 'Hello')
  expect(run).toPassJudge(judge({ name: 'slow', grade: () => new Promise((done) => setTimeout(done, 30, { pass: false, evidence: 'Too slow.' })) }))
})
test('once', { judges: ['./kind.md'] }, async ({ run, expect }) => {
  await say(run, 'Hello')
  await expect(run).toPassJudge('./kind.md')
})
test('stored', async ({ run, expect }) => {
  await say(run, 'Far too long to pass')
  await expect({ ...run.record, final_message: 'Short' }).toPassJudge(short)
})
test('teardown', { judges: [short] }, ({ run }) => say(run, 'Far too long to pass'))
test.fails('known_long', { judges: [short] }, ({ run }) => say(run, 'Far too long to pass'))
test.fails('known_short', { judges: [short] }, ({ run }) => say(run, 'Short'))
test.fails('known_wrong', { judges: [short] }, async ({ run, expect }) => expect(await say(run, 'Short')).toBe('Other'))
test('outage', { judges: [short] }, ({ run }) => run.agent('Hi', async () => {
  const body = JSON.stringify({ model: 'down', messages: [] })
  await fetch(process.env.ANTHROPIC_BASE_URL + '/v1/messages', { method: 'POST', body })
  return 'Sorry, something went wrong'
}))`,
  'harsh.mjs': `import { judge } from 'vitest-runrecord/judge'
export default judge({ name: 'short', grade: () => false })`,
  'lenient.mjs': `import { judge } from 'vitest-runrecord/judge'
export default judge({ name: 'short', grade: () => true })`,
}
let project: ReturnType<typeof makeProject>
let records: Record<string, RunRecord>
let replayed: RunRecord
let provider: Awaited<ReturnType<typeof scriptedProvider>>
let calls = 0
beforeAll(async () => {
  provider = await scriptedProvider(({ model }) =>
    model === 'down' ? { status: 500 } : '{"verdict":"PASS","evidence":"Kind."}',
  )
  project = makeProject(files, provider.env)
  await project.evals([], { RUNRECORD_MODE: 'auto', RUNRECORD_RUN_ID: 'first' })
  records = project.records()
  await project.evals(['-t', 'passes'], { RUNRECORD_MODE: 'replay' })
  replayed = project.records()['evals/a/passes']
  calls = provider.requests.filter(({ model }) => model !== 'down').length
})
afterAll(() => provider.close())

test.each([
  ['passes', 'passed', undefined],
  ['negated', 'passed', undefined],
  ['error', 'errored', 'JudgeError'],
  ['negated_error', 'errored', 'JudgeError'],
  ['advisory', 'passed', undefined],
  ['not_a_judge', 'errored', 'RunrecordError'],
  ['stored', 'passed', undefined],
])('%s is %s', (name, status, error) => {
  const record = records[`evals/a/${name}`]
  expect([record.status, record.error?.name]).toEqual([status, error])
})

test('a forgotten await still fails the test', () => {
  const { status, error } = records['evals/a/forgotten']
  expect([status, error.message.split('\n')[0]]).toEqual([
    'failed',
    'Expected the agent to pass judge "slow", but it failed with a score of 0: Too slow.',
  ])
})

test("an error keeps the reply, and another record's verdict is not this case's", () => {
  expect(records['evals/a/error'].gradings).toMatchObject([{ verdict: 'ERROR', raw_reply: 'Maybe.' }])
  expect(records['evals/a/stored'].gradings).toEqual([])
})

test('a judge is paid once for a case, and not at all in replay', () => {
  expect(calls).toBe(2)
  expect(records['evals/a/once'].gradings).toMatchObject([{ judge: { prompt_ref: 'evals/kind.md' } }])
  expect(replayed).toMatchObject({ status: 'passed', judge_calls: [{ replayed: true }] })
})

const rescored = async (ref) => {
  const { stdout, all } = await project.cli(['rescore', 'first', '--judge', ref, '--json'])
  expect(stdout, all).toContain('run_id')

  return project.records(new RunReader(JSON.parse(stdout).dir))
}

test("a TypeScript judge has the same hash in a re-score as in the test's run", async () => {
  const [again] = (await rescored('evals/judges.ts'))['evals/a/teardown'].gradings
  expect(again).toMatchObject({ verdict: 'FAIL', grader_sha256: records['evals/a/teardown'].gradings[0].grader_sha256 })
})

test('a re-score decides a test anew only where the judges option had decided it', async () => {
  const all = [records, await rescored('lenient.mjs'), await rescored('harsh.mjs')]
  const expected = {
    teardown: ['failed', 'passed', 'failed'],
    forgotten: ['failed', 'failed', 'failed'],
    negated: ['passed', 'passed', 'passed'],
    outage: ['errored', 'passed', 'errored'],
    known_long: ['passed', 'failed', 'passed'],
    known_short: ['failed', 'failed', 'passed'],
    known_wrong: ['passed', 'passed', 'passed'],
  }
  const statuses = (name) => [name, all.map((run) => run[`evals/a/${name}`].status)]
  expect(Object.fromEntries(Object.keys(expected).map(statuses))).toEqual(expected)
})

test("without --judge, today's eval files are run on the stored records", async () => {
  project.write({
    'evals/limit.ts': 'export const limit = (): number => 99',
    'eval/runs/first/cases/evals/a/advisory/record.json': '{"format',
  })
  const { stdout, exitCode } = await project.cli(['rescore', 'first', '--json'])
  const { dir, changes } = JSON.parse(stdout)
  expect([exitCode, changes[0].grader]).toEqual([1, 'test'])
  expect(project.records(new RunReader(dir))).toMatchObject({
    'evals/a/teardown': { status: 'passed', llm_calls: [] },
    'evals/a/advisory': { status: 'skipped', skip_reason: expect.stringContaining('advisory/record.json') },
  })
})
