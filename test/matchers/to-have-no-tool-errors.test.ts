import { expect, test } from 'vitest'

import { call, llm, record, using } from './records.js'

const { is, says } = using('toHaveNoToolErrors')
const ended = (error) => record([call('t', '{}', { completed: true, error })])

test('needs the outcome of every call', () => {
  expect(is(ended(null))).toBe(true)
  expect(is(ended('boom'))).toBe(false)
  expect(is(record(['t']))).toBe(null)
})

test('says what happened instead', () => {
  expect(says(ended('boom'))).toMatchInlineSnapshot(`
    "Expected the agent to use its tools without an error, but call 1 (t) failed: boom.

    Tool calls, in order:
      #  tool  argument  raw  parsed  received
      1  t               {}   {}      (not observed)  error: boom"
  `)
})

test('cannot tell of a result that reads like an error, where neither a handler nor a mark says', () => {
  const sent = (result_sent, protocol = 'openai-chat', fields = {}) =>
    is(record([call('t', '{}', { completed: true, result_sent, ...fields })], { llm_calls: [llm({ protocol })] }))
  for (const result of ['Error: payments are down', 'TypeError: x', '{"error":"down"}', 'An error occurred while…'])
    expect(sent(result), result).toBe(null)
  for (const result of ['shipped', '{"error":null}', 'Errors found: 0', 'No error: done'])
    expect(sent(result), result).toBe(true)
  expect(sent([{ type: 'text', text: 'Error: jam' }], 'anthropic-messages')).toBe(null)
  expect(sent('Error: E42 means a jam', 'openai-chat', { answered_by: 'handler' })).toBe(true)
})
