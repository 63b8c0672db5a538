import { expect, test } from 'vitest'

import { call, llm, record, using } from './records.js'

const { is, says } = using('toHaveGroundedArg')
const request_messages = [
  { role: 'user', content: 'Order A123 cost $1,200.00, or 7.5 each.' },
  { role: 'assistant', content: 'B9' },
  { role: 'tool', content: '{"sku":"MUG"}' },
]
const sent = (v) => record([call('t', JSON.stringify({ v }))], { llm_calls: [llm({ request_messages })] })

test('looks for whole tokens that the model did not write', () => {
  expect(is(sent('A123'), 't', 'v')).toBe(true)
  expect(is(sent('A12'), 't', 'v')).toBe(false)
  expect(is(sent(123), 't', 'v')).toBe(false)
  expect(is(sent(1200), 't', 'v')).toBe(true)
  expect(is(sent(200), 't', 'v')).toBe(false)
  expect(is(sent('7'), 't', 'v')).toBe(false)
  expect(is(sent('B9'), 't', 'v')).toBe(false)
  expect(is(sent(['MUG', 'A123']), 't', 'v')).toBe(true)
  expect(is(sent(''), 't', 'v')).toBe(false)
  expect(is(record([call('t', '{"v":1}')]), 't', 'v')).toBe(null)
})

test('says what happened instead', () => {
  expect(says(sent('B9'), 't', 'v')).toMatchInlineSnapshot(`
    "Expected the agent to take v for every call of t from the input or an earlier tool result, but "B9" in call 1 had appeared in neither.

    Tool calls, in order:
      #  tool  argument  raw   parsed  received
      1  t     v         "B9"  "B9"    (not observed)"
  `)
})

test.each([
  ['홍길동에게 보내 주세요', ['홍길동', '홍길동'.normalize('NFD')], ['홍길', '길동']],
  ['주문 A-1001을 총50000원에', ['A-1001', 50000], ['A-100', 5000]],
  ['オーダー123を山田太郎に', [123, '山田太郎'], [12]],
  ['שלח לדוד ב50', ['דוד', 50], ['וד']],
  ['أرسل لمحمد', ['محمد'], ['حمد']],
  ['Cafe\u0301 owes −5', ['Caf\u00e9', -5], ['Cafe', 5]],
])('finds values in %s', (content, given, invented) => {
  const llm_calls = [llm({ request_messages: [{ role: 'user', content }] })]
  const found = (v) => is(record([call('t', JSON.stringify({ v }))], { llm_calls }), 't', 'v')
  expect([...given, ...invented].filter(found)).toEqual(given)
})
