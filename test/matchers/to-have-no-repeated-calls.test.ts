import { expect, test } from 'vitest'

import { blank, call, record, using } from './records.js'

const { is, says } = using('toHaveNoRepeatedCalls')
const loop = record([call('t', '{"a":1,"b":2}'), 't', call('t', '{"b":2, "a":1}')])

test('counts calls with equal arguments', () => {
  expect(is(loop)).toBe(false)
  expect(is(loop, { max: 2 })).toBe(true)
  expect(is(record([call('t', '[9007199254740992]'), call('t', '[9007199254740993]')]))).toBe(true)
  expect(is(blank())).toBe(null)
})

test('says what happened instead', () => {
  expect(says(loop)).toMatchInlineSnapshot(`
    "Expected the agent to make each distinct call at most 1 time, but call 1 (t) was made 2 times.

    Tool calls, in order:
      #  tool  argument  raw  parsed  received
      1  t     a         1    1       (not observed)
               b         2    2       (not observed)
      2  t               {}   {}      (not observed)
      3  t     b         2    2       (not observed)
               a         1    1       (not observed)"
  `)
})
