import { expect, test } from 'vitest'

import { blank, call, record, using } from './records.js'

const { is, says } = using('toHaveCalledTools')
const run = record([call('a', '{"n":1}'), 'b', 'a'])

test('matches optimally in each mode', () => {
  expect(is(run, ['a', 'b', 'a'])).toBe(true)
  expect(is(run, ['a', 'b'])).toBe(false)
  expect(is(run, ['b', 'a'], { match: 'in-order' })).toBe(true)
  expect(is(run, ['a', 'a', 'b'], { match: 'in-order' })).toBe(false)
  expect(is(run, ['a', { name: 'a', args: { n: 1 } }], { match: 'any-order' })).toBe(true)
  expect(is(run, ['b', 'b'], { match: 'any-order' })).toBe(false)
  expect(is(run, ['b', 'a', 'a'], { match: 'only' })).toBe(true)
  expect(is(run, ['b', 'a'], { match: 'only' })).toBe(false)
  expect(is(blank(), [])).toBe(null)
})

test('says what happened instead', () => {
  expect(says(run, ['a', 'c'])).toMatchInlineSnapshot(`
    "Expected the agent to call a, c in this order and nothing else, but call 2 (b) does not fit entry 2, c.

    Tool calls, in order:
      #  tool  argument  raw  parsed  received
      1  a     n         1    1       (not observed)
      2  b               {}   {}      (not observed)
      3  a               {}   {}      (not observed)"
  `)
})
