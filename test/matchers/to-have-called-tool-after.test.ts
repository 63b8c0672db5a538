import { expect, test } from 'vitest'

import { record, using } from './records.js'

const { is, says } = using('toHaveCalledToolAfter')

test('mirrors toHaveCalledToolBefore', () => {
  expect(is(record(['b', 'a']), 'a', 'b')).toBe(true)
  expect(is(record(['a', 'b', 'a']), 'a', 'b')).toBe(false)
  expect(is(record(['b']), 'a', 'b', { ifCalled: true })).toBe(true)
})

test('says what happened instead', () => {
  expect(says(record(['a']), 'a', 'b')).toMatchInlineSnapshot(`
    "Expected the agent to call a after b, but no call of b came before call 1 (a).

    Tool calls, in order:
      #  tool  argument  raw  parsed  received
      1  a               {}   {}      (not observed)"
  `)
})
