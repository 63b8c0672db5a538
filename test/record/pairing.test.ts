import { expect, test } from 'vitest'
import { blankToolCall } from '../../src/record/blank.js'
import { pairHandlers } from '../../src/record/pairing.js'

const asked = (args, more = {}) => blankToolCall({ name: 'pay', arguments_parsed: args, llm_call: 0, ...more })
const ran = (args, result, more = {}) => ({
  ...{ name: 'pay', call_id: null, observed: true, error: null, started_at_ms: 1, duration_ms: 1, thread_id: null },
  ...{ arguments: args, result, tool_calls_before: 9, llm_calls_before: 1, ...more },
})
const results = (calls, runs) => pairHandlers(calls, runs).map((call) => call.result_raw)

test('an id decides, whatever the arguments', () => {
  const calls = [asked({ n: 1 }, { call_id: 'a' }), asked({ n: 2 }, { call_id: 'b' })]
  expect(results(calls, [ran({ n: 1 }, 'second', { call_id: 'b' }), ran({ n: 2 }, 'first', { call_id: 'a' })])).toEqual(
    ['first', 'second'],
  )
})

test('"42" and 42 go in order when both ran, and by type when one was rejected', () => {
  const calls = [asked({ n: '42' }), asked({ n: 42 })]
  expect(results(calls, [ran({ n: 42 }, 'first'), ran({ n: 42 }, 'second')])).toEqual(['first', 'second'])
  expect(results(calls, [ran({ n: 42 }, 'only')])).toEqual([null, 'only'])
})

test('identical calls are told apart by the result that the model was sent', () => {
  const calls = ['heads', 'tails'].map((result_sent) => asked({}, { result_sent, result_seen_by: 1 }))
  expect(results(calls, [ran({}, 'tails'), ran({}, 'heads')])).toEqual(['heads', 'tails'])
})

test('a call that was answered earlier does not take a later run, and a run that nobody asked for stands alone', () => {
  const calls = [asked({ n: 1 }, { result_seen_by: 1 }), asked({ n: 1 }, { llm_call: 1 })]
  const runs = [
    ran({ n: 1 }, 'later', { llm_calls_before: 2 }),
    ran({}, 'direct', { name: 'log', tool_calls_before: 0 }),
  ]
  expect(results(calls, runs)).toEqual(['direct', null, 'later'])
})

test('a result that the model was sent outweighs arguments that only look alike', () => {
  const calls = [1, 100].map((c) => asked({ c }, { result_sent: `paid ${c * 100}`, result_seen_by: 1 }))
  expect(results(calls, [ran({ c: 100 }, 'paid 100'), ran({ c: 10000 }, 'paid 10000')])).toEqual([
    'paid 100',
    'paid 10000',
  ])
})

test('a handler that the agent retried is one call, unless the model asked twice', () => {
  const runs = [ran({ n: 1 }, null, { error: 'busy' }), ran({ n: 1 }, 'paid', { started_at_ms: 5 })]
  expect(pairHandlers([asked({ n: 1 }), asked({ n: 2 })], runs)).toMatchObject([
    { result_raw: 'paid', error: null, earlier_errors: ['busy'], duration_ms: 5 },
    { handler_observed: false },
  ])
  expect(pairHandlers([asked({ n: 1 }), asked({ n: 1 })], runs).map((call) => call.error)).toEqual(['busy', null])
})
