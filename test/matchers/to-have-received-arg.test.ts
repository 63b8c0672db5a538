import { expect, test } from 'vitest'

import { handled, record, using } from './records.js'

const { is, says } = using('toHaveReceivedArg')
const run = record([handled('t', '{"n":"42"}', { n: 42, at: new Date(0) })])

test('reads what the handler saw', () => {
  expect(is(run, 't', 'n', 42)).toBe(true)
  expect(is(run, 't', 'at', new Date(0))).toBe(true)
  expect(is(run, 't', 'constructor', expect.anything())).toBe(false)
  expect(is(record(['t']), 't', 'n', 42)).toBe(null)
})

test('says what happened instead', () => {
  expect(says(run, 't', 'n', '42')).toMatchInlineSnapshot(`
    "Expected the agent to pass n to the handler of t as "42", but in call 1 it got 42.

    Tool calls, in order:
      #  tool  argument  raw   parsed  received
      1  t     n         "42"  "42"    42                              type changed
               at        -     -       Date(1970-01-01T00:00:00.000Z)  added"
  `)
})

test('a missing expected value is refused, since it would match just the calls that lack the argument', () => {
  expect(() => is(record([]), 'refund', 'amount')).toThrow('The expected value must be a value or an asymmetric')
})
