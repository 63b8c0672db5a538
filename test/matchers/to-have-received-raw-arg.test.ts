import { expect, test } from 'vitest'
import { raw } from '../../matchers/raw.js'
import { call, handled, record, using } from './records.js'

const { is, says } = using('toHaveReceivedRawArg')
const sent = (text, fields) => record([call('t', `{"n":${text}}`, fields)])

test('reads the source text', () => {
  expect(is(sent('4200'), 't', 'n', 4200)).toBe(true)
  expect(is(sent('"4200"'), 't', 'n', 4200)).toBe(false)
  expect(is(sent('4200.0'), 't', 'n', 4200)).toBe(false)
  expect(is(sent('4.2e3'), 't', 'n', 4200)).toBe(false)
  expect(is(sent('4.20'), 't', 'n', 4.2)).toBe(true)
  expect(is(sent('42.0'), 't', 'n', raw('42.0'))).toBe(true)
  expect(is(sent('42'), 't', 'n', raw('42.0'))).toBe(false)
  expect(is(sent('9007199254740993'), 't', 'n', 9007199254740993n)).toBe(true)
  expect(is(sent('9007199254740993'), 't', 'n', 2 ** 53)).toBe(false)
  expect(is(sent('9007199254740993'), 't', 'n', expect.any(Number))).toBe(true)
  expect(is(sent('[{"q":1}]'), 't', 'n[0].q', 1)).toBe(true)
  expect(is(sent('[{"q":1.0}]'), 't', 'n', [{ q: 1 }])).toBe(false)
  expect(is(sent('{"a.b":1}'), 't', ['n', 'a.b'], 1)).toBe(true)
  expect(is(sent('1,"n":1'), 't', 'n', 1)).toBe(null)
  expect(is(sent('{"q":1},"n":{}'), 't', 'n.q', 1)).toBe(null)
  expect(is(sent('1,'), 't', 'n', 1)).toBe(false)
  expect(is(sent('1', { arguments_verbatim: false }), 't', 'n', raw('1'))).toBe(null)
  expect(is(sent('"x"', { arguments_verbatim: false }), 't', 'n', 'x')).toBe(true)
  expect(is(record([call('t', '')]), 't', [], {})).toBe(true)
  expect(is(record([call('t', '{"n":1}'), 't']), 't', 'n', 1, { call: 'every' })).toBe(false)
  expect(is(record([call('t', '{"n":1}'), 't']), 't', 'n', 1, { call: 0 })).toBe(true)
  expect(is(record(), 't', 'n', 1, { call: 'every' })).toBe(false)
})

test('says what happened instead', () => {
  expect(
    says(
      record([
        call('lookup_order', '{"id":"A1"}'),
        handled('issue_refund', '{"id":"A1","amount_cents":"42"}', { id: 'A1', amount_cents: 42 }),
      ]),
      'issue_refund',
      'amount_cents',
      4200,
    ),
  ).toMatchInlineSnapshot(`
    "Expected the agent to send amount_cents to issue_refund as 4200, but call 2 sent "42".

    Tool calls, in order:
      #  tool          argument      raw   parsed  received
      1  lookup_order  id            "A1"  "A1"    (not observed)
      2  issue_refund  id            "A1"  "A1"    "A1"
                       amount_cents  "42"  "42"    42              type changed"
  `)
  expect(says(sent('1,"n":2'), 't', 'n', 2)).toMatchInlineSnapshot(`
    "Expected the agent to send n to t as 2, but the record cannot tell: call 1 has the key "n" twice, and parsers differ on which counts.

    Tool calls, in order:
      #  tool  argument  raw   parsed  received
      1  t     n         1, 2  2       (not observed)"
  `)
})
