import { expect, test } from 'vitest'

import { handled, record, using } from './records.js'

const { is, says } = using('toHaveNoCoercedArgs')
const got = (text, n) => record([handled('t', `{"n":${text}}`, { n })])

test('finds every kind of change', () => {
  expect(is(got('42.0', 42))).toBe(true)
  expect(is(got('0.1', 0.1))).toBe(true)
  expect(is(got('"42"', 42))).toBe(false)
  expect(is(got('" a"', 'a'))).toBe(false)
  expect(is(got('9007199254740993', 2 ** 53))).toBe(false)
  expect(is(got('9007199254740993', 9007199254740993n))).toBe(true)
  expect(is(got('1e999', Infinity))).toBe(false)
  expect(is(got('1', undefined))).toBe(false)
  expect(is(got('1,"n":1', 1))).toBe(false)
  expect(is(got('[1]', [1, 2]))).toBe(false)
  expect(is(got('{"$type":"date"}', { $type: 'date' }))).toBe(true)
  expect(is(got('{}', { page: 1 }))).toBe(true)
  expect(is(got('{}', { page: 1 }), { allowDefaults: false })).toBe(false)
  expect(is(got('1', 1), 'other')).toBe(null)
  expect(is(record(['t']))).toBe(null)
})

test('says what happened instead', () => {
  expect(says(got('9007199254740993', 2 ** 53))).toMatchInlineSnapshot(`
    "Expected the agent to pass arguments to its tools unchanged, but in call 1 (t), n: precision lost (9007199254740993 → 9007199254740992).

    Tool calls, in order:
      #  tool  argument  raw               parsed            received
      1  t     n         9007199254740993  9007199254740992  9007199254740992  precision lost"
  `)
})

test('text that became an instance of a class is coerced, whatever its JSON', () => {
  const got = record([handled('t', '{"v":"https://a.example/"}', { v: new URL('https://a.example/') })])
  expect(says(got)).toContain('v: type changed')
  const received = using('toHaveReceivedArg').is
  const asked = [new URL('https://a.example/'), expect.any(URL), new URL('https://b.example/'), expect.any(String)]
  expect(asked.map((expected) => received(got, 't', 'v', expected))).toEqual([true, true, false, false])
})
