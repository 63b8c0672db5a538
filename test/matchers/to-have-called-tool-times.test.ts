import { expect, test } from 'vitest'

import { blank, record, using } from './records.js'

const { is, says } = using('toHaveCalledToolTimes')

test('counts calls', () => {
  expect(is(record(['a', 'b', 'a']), 'a', 2)).toBe(true)
  expect(is(record(['a']), 'a', 0)).toBe(false)
  expect(is(blank(), 'a', 0)).toBe(null)
})

test('says what happened instead', () => {
  expect(says(record(['a']), 'a', 2)).toMatchInlineSnapshot(`
    "Expected the agent to call a 2 times, but it was called 1 time.

    Tool calls, in order:
      #  tool  argument  raw  parsed  received
      1  a               {}   {}      (not observed)"
  `)
})
