import { expect, test } from 'vitest'
import { packRecord, unpackRecord } from '../../src/record/pack.js'
import { turnOf } from '../../src/record/turn-record.js'
import { call, llm, record, using } from '../matchers/records.js'

const called = using('toHaveCalledTool').is
const turn = (started_at_ms, duration_ms) => ({
  input: 'hi',
  output: 'ok',
  restorable: true,
  error: null,
  started_at_ms,
  duration_ms,
  llm_calls: null,
  tool_calls: null,
})
const twoTurns = (firstTakes, fields = {}) =>
  record([call('lookup'), call('refund', '{}', { llm_call: 1 })], {
    turns: [turn(0, firstTakes), turn(10, 5)],
    llm_calls: [llm({ started_at_ms: 1, cost_usd: 1 }), llm({ started_at_ms: 11, cost_usd: 2 })],
    ...fields,
  })

test("a record that does not list its turns' calls is cut by the clock", () => {
  const last = turnOf(twoTurns(5), -1)
  expect(last).toMatchObject({ cost_usd: 2, tool_calls: [{ name: 'refund', llm_call: 0 }], turn: { number: 2 } })
  expect(called(last, 'lookup')).toBe(false)
})

test('a call that two running turns may have made is a gap in both', () => {
  expect([1, 2].map((n) => called(turnOf(twoTurns(20), n), 'refund'))).toEqual([null, null])
})

test("the record's gaps carry over", () => {
  expect(called(turnOf(twoTurns(5, { gaps: [{ kind: 'other_process', detail: 'Unseen.' }] }), 1), 'refund')).toBe(null)
})

test.for([0, 3, -3, 1.5, '1'])('there is no turn %j', (n) =>
  expect(() => turnOf(twoTurns(5), n)).toThrow(/here is no turn/),
)

test('a history in which one message recurs is stored in linear space', () => {
  const [small, large] = [50, 500].map((count) => {
    const history = []
    const llm_calls = Array.from({ length: count }, (_, n) => {
      history.push({ role: 'assistant', content: `Step ${n}?` }, { role: 'user', content: 'yes' })
      return llm({ request_messages: [...history] })
    })
    const json = JSON.stringify(packRecord(record([], { llm_calls })))
    expect(JSON.stringify(unpackRecord(JSON.parse(json)).llm_calls.map((one) => one.request_messages))).toBe(
      JSON.stringify(llm_calls.map((one) => one.request_messages)),
    )
    return json.length
  })
  expect(large / small).toBeLessThan(11)
})
