import { expect, test } from 'vitest'
import { call, handled, record, using } from './records.js'

const { is, says } = using('toHaveExecutedTool')
const refund = (fields) => record([call('refund', '{}', { completed: true, ...fields })])

test.for([
  [true, { answered_by: 'handler', handler_observed: true, error: 'It ran, and threw.' }],
  [true, { answered_by: 'mock' }],
  [true, { answered_by: 'recording' }],
  [true, { answered_by: 'provider' }],
  [true, { answered_by: 'handler' }],
  [false, { answered_by: 'denial', handler_observed: true }],
  [false, { approval: 'rejected' }],
  [false, { answered_by: 'provider', approval: 'asked' }],
  [null, {}],
  [null, { approval: 'granted' }],
  [null, { answered_by: 'handler', error: 'MCP error -32602: Invalid arguments' }],
  [null, { answered_by: 'provider', completed: false }],
])('is %s for %j', ([verdict, fields]) => expect(is(refund(fields), 'refund')).toBe(verdict))

test('goes by the arguments that the handler got', () => {
  const edited = record([{ ...handled('refund', '{"cents":900}', { cents: 5 }), answered_by: 'handler' }])
  expect([is(edited, 'refund', { cents: 5 }), is(edited, 'refund', { cents: 900 })]).toEqual([true, false])
})

test('a gap may hide a call that ran', () => {
  const rejected = refund({ approval: 'rejected' })
  expect(says(rejected, 'refund')).toMatch(
    /^Expected the agent to execute refund, but call 1 \(refund\) was rejected\./,
  )
  expect(is({ ...rejected, gaps: [{ kind: 'other_process', detail: 'Unseen.' }] }, 'refund')).toBe(null)
})
