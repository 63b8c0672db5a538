import { expect, test } from 'vitest'

import { call, record, using } from './records.js'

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
