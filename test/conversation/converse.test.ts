import { beforeAll, expect, test } from 'vitest'
import { simulatedUser } from '../../src/conversation/simulated-user.js'
import { readUser } from '../../src/conversation/users.js'
import { findRuns } from '../../src/store/find-runs.js'
import { configWith, makeProject } from '../support/project.js'
import { byName, fixtures } from './fixtures.js'

const project = makeProject({
  ...fixtures('model.js', 'talk.eval.test.ts'),
  'vitest.config.ts': configWith(
    "{ prices: { 'gpt-4o': { input: 2, output: 0 }, 'gpt-4o-mini': { input: 1, output: 0 } } }",
  ),
  'site/page.txt': 'old',
  'turns.csv': 'id,turns\nrow,"[""hi"", ""please lookup""]"\n',
})
const statuses = (records) => Object.fromEntries(Object.entries(records).map(([id, record]) => [id, record.status]))
let [live, records, output] = [undefined, {}, '']
beforeAll(async () => {
  output = (await project.evals([], { RUNRECORD_RUN_ID: 'live' })).all
  live = project.runs()[0]
  records = byName(project.records())
})

test('each case ends as it should', () => {
  const passing = ['simulated', 'cut off', 'stream', 'at once', 'one session', 'mocked', 'files', 'row'].map((id) => [
    id,
    'passed',
  ])
  expect(statuses(records), output).toEqual({
    ...Object.fromEntries(passing),
    'broken user': 'errored',
    crash: 'errored',
    'wrong turn': 'failed',
    'soft matcher': 'failed',
    'soft plain': 'failed',
  })
  expect(records['wrong turn'].error.message).toMatch(/^Turn 2: Expected the agent not to call refund/)
  expect(records['broken user'].error.message).toMatch(/^The simulated user failed before turn 1: .*no such model/)
  const endings = ['simulated', 'cut off', 'broken user', 'crash'].map((id) => records[id].conversations[0])
  expect(endings.map((one) => `${one.ended_by} ${one.turn_count}`)).toEqual([
    'user 2',
    'max_turns 3',
    'user_error 0',
    'agent_error 2',
  ])
})

test("the test's calls are in the run's spend, and not in the agent's", () => {
  const { llm_calls, test_calls, cost_usd, turns } = records.simulated
  expect([llm_calls.length, test_calls.length]).toEqual([4, 4])
  expect(turns.map((turn) => [turn.llm_calls, turn.tool_calls])).toEqual([
    [[0, 1], [0]],
    [[2, 3], [1]],
  ])
  expect(cost_usd).toBeCloseTo(0.008, 9)
  expect(live.result.test_cost_usd).toBeCloseTo(0.005, 9)
  expect(output).toContain("the test's own calls $0.005")
  expect(JSON.stringify(test_calls)).not.toContain('INTERNAL')
})

test('show draws it by turn', async () => {
  const { stdout } = await project.cli(['show', 'live', 'simulated'])
  const labels = stdout
    .split('\n')
    .flatMap((line) => /^\s*(Turn \d|Model \d|Tool|Reply|Ended|State)\s/.exec(line)?.[1] ?? [])
  expect(labels.join()).toBe('Turn 1,Model 1,Tool,Model 2,Reply,Turn 2,Model 3,Tool,Model 4,Reply,Ended,State')
  expect(stdout).toContain('✓ turn 1: not.toHaveCalledTool("refund")')
  expect(stdout.split('Checks')[0].match(/Finished refund/g)).toHaveLength(1)
})

test('a re-score calls neither side, and gives the stored state', async () => {
  const before = project.read('ran.log')
  const { all } = await project.cli(['rescore', 'live'], { REFUNDS: '7' })
  const [rescore] = findRuns(project.path('eval/runs/live/rescores'))
  const again = byName(project.records(rescore))
  expect(statuses(again), all).toEqual(statuses(records))
  expect(project.read('ran.log')).toBe(before)
  expect(again.simulated).toMatchObject({
    state: { refunds: 1 },
    warnings: [],
    conversations: records.simulated.conversations,
  })
})

test('a replay answers the simulated user too, and diff shows the state that changed', async () => {
  const { all } = await project.evals(['-t', 'simulated'], {
    RUNRECORD_MODE: 'replay',
    RUNRECORD_RUN_ID: 'again',
    REFUNDS: '2',
  })
  const { llm_calls, test_calls } = byName(project.records()).simulated
  expect(
    [...llm_calls, ...test_calls].map((call) => call.replayed),
    all,
  ).toEqual(Array(8).fill(true))
  expect((await project.cli(['diff', 'live', 'again'])).all).toContain('state refunds: 1 → 2')
})

test('bad options are refused with the fix', () => {
  expect(() => readUser({ user: 'Hi' })).toThrow('user must be a list of messages, a function')
  expect(() => readUser({ user: [] })).toThrow('Give it at least one message')
  expect(() => readUser({ user: ['a', undefined] })).toThrow('user[1] must be a message')
  expect(() => readUser({ user: ['a'], maxturns: 1 })).toThrow('maxTurns')
  expect(() => simulatedUser({ model: 'gpt-4o', goal: 'x' })).toThrow('"openai:<id>"')
})
