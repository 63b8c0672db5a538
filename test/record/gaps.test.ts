import { expect, test } from 'vitest'
import { defineMatcher } from '../../matchers/define.js'
import { gradeRecord } from '../../src/judge/grade.js'
import { codeJudge } from '../../src/judge/kinds.js'
import { SECTIONS } from '../../src/judge/sections.js'
import { assemble, blankDraft } from '../../src/record/draft.js'
import { gapsOf } from '../../src/record/gaps.js'
import { pairHandlers } from '../../src/record/pairing.js'
import { call, llm, record, using } from '../matchers/records.js'

const paid = llm({ cost_usd: 1, input_tokens: 1, output_tokens: 1, stop_reason: 'stop' })
const gaps = (kind) => [{ kind, detail: 'The agent ran x. Declare it.' }]
const behind = (kind) => record(['a', 'b'], { gaps: gaps(kind), llm_calls: [paid], cost_usd: 1, final_message: 'Hi' })

test.for(['other_process', 'a kind of tomorrow'])('behind %s, only what was seen settles a claim', (kind) => {
  const is = (name, ...args) => using(name).is(behind(kind), ...args)
  expect([is('toHaveCalledTool', 'a'), is('toHaveCalledTool', 'c')]).toEqual([true, null])
  expect([is('toHaveCalledTools', ['a']), is('toHaveCalledTools', ['a', 'b'])]).toEqual([false, null])
  expect([is('toHaveCalledToolBefore', 'a', 'b'), is('toHaveStoppedWith', 'stop')]).toEqual([null, null])
  expect([0.5, 2].map((costUsd) => is('toStayWithinBudget', { costUsd }))).toEqual([false, null])
  expect(using('toHaveCalledTool').says(behind(kind), 'c')).toContain('the agent ran x. Declare it.')
})

test('an unseen cost hides only cost and tokens', () => {
  const budgets = [{ costUsd: 9 }, { tokens: 9 }, { llmCalls: 9 }, { toolCalls: 9 }]
  expect(budgets.map((one) => using('toStayWithinBudget').is(behind('unseen_cost'), one))).toEqual([
    null,
    null,
    true,
    true,
  ])
  const cost = (kind) => assemble(Object.assign(blankDraft(), { llm_calls: [paid], gaps: gaps(kind) })).cost_usd
  expect([cost('unseen_cost'), cost('too_large')]).toEqual([null, 1])
})

test.for([
  [{ duration_ms: null }, ['unfinished_reply']],
  [{ error: 'cut', error_kind: 'cut_off', http_status: 200 }, ['unfinished_reply']],
  [{ undecoded: true }, ['undecoded']],
  [{ error: 'busy', error_kind: 'provider', http_status: 500 }, []],
  [{ retries: 1, stop_reason: 'stop', http_status: 200 }, []],
])('a reply with %j has the gaps %j', ([fields, kinds]) => {
  const llm_calls = [llm({ url: 'http://127.0.0.1/v1/messages', duration_ms: 1, ...fields })]
  expect(gapsOf(record([], { llm_calls })).map(({ kind }) => kind)).toEqual(kinds)
})

test.for([{ status: 'killed' }, { turns: [{ duration_ms: null }] }])('%j hides calls', (fields) => {
  expect(using('toHaveCalledTool').is(record([], { source: 'vitest', ...fields }), 'a')).toBe(null)
})

test('a custom matcher obeys the gaps in what it reads or declares', () => {
  expect.extend({
    toCall: defineMatcher(({ tool_calls }, name) => ({
      pass: tool_calls.some((one) => one.name === name),
      message: '',
    })),
    toGreet: defineMatcher(({ final_message }) => ({ pass: final_message === 'Hi', message: '' })),
    toBeCheap: defineMatcher(() => ({ pass: true, message: '' }), { needs: ['cost'] }),
    toBeSeen: defineMatcher(({ tool_calls }) => ({ pass: tool_calls.length > 0, settled: true, message: '' })),
  })
  expect(() => expect(behind('other_process')).not.toCall('c')).toThrow('Declare it')
  expect(() => expect(behind('unseen_cost')).toBeCheap()).toThrow('Declare it')
  expect(behind('unseen_cost')).not.toCall('c')
  expect(behind('other_process')).toGreet()
  expect(behind('other_process')).toBeSeen()
})

test('a judge gives no verdict on calls that may be missing', async () => {
  const verdict = async (grade) =>
    (await gradeRecord(undefined, codeJudge({ name: 'j', grade }), behind('other_process'))).verdict
  expect(await verdict((one) => one.tool_calls.length < 3)).toBe('ERROR')
  expect(await verdict((one) => one.final_message === 'Hi')).toBe('PASS')
  expect(() => SECTIONS.trajectory(behind('other_process'))).toThrow('Declare it')
})

test('a parallel call gets its own handler or none', () => {
  const calls = ['A', 'B'].map((id) => call('find', JSON.stringify({ id }), { completed: true }))
  const paired = (given, error = null) =>
    pairHandlers(
      calls,
      given.map((one) => ({
        name: 'find',
        call_id: null,
        arguments: one,
        observed: true,
        result: one,
        error,
        started_at_ms: 0,
        duration_ms: 1,
        thread_id: null,
        tool_calls_before: 2,
        llm_calls_before: 1,
      })),
    )
  expect(paired(['B', 'A']).map((one) => one.arguments_received)).toEqual(['A', 'B'])
  expect(paired([{ key: 'B' }, { key: 'A' }]).map((one) => one.arguments_received.key)).toEqual(['A', 'B'])
  expect(paired([2, 1]).map((one) => one.handler_observed)).toEqual([false, false])
  expect(using('toHaveNoToolErrors').is(record(paired([2, 1], 'down')))).toBe(null)
})
