import { expect, test } from 'vitest'

import { blank, call, record, using } from './records.js'

const { is, says } = using('toHaveCalledTool')
const run = record([call('t', '{"a":1,"b":"xy"}')])

test('compares whole arguments in any key order', () => {
  expect(is(run, 't', { b: /x/g, a: 1 })).toBe(true)
  expect(is(run, 't', { a: 1 })).toBe(false)
  expect(is(run, 't', expect.objectContaining({ a: 1 }))).toBe(true)
  expect(is(run, 'u')).toBe(false)
  expect(is(blank(), 'u')).toBe(null)
})

test('says what happened instead', () => {
  expect(says(run, 't', { a: expect.any(String) })).toMatchInlineSnapshot(`
    "Expected the agent to call t with {"a": Any(String)}, but call 1 (t) had {"a": 1, "b": "xy"}.

    Tool calls, in order:
      #  tool  argument  raw   parsed  received
      1  t     a         1     1       (not observed)
               b         "xy"  "xy"    (not observed)"
  `)
  expect(says(run, undefined)).toMatchInlineSnapshot(
    `"toHaveCalledTool: The tool must be a name, a pattern or a list of them, not undefined."`,
  )
})
