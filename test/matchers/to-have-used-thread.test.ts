import { expect, test } from 'vitest'

import { blank, record, using } from './records.js'

const { is, says } = using('toHaveUsedThread')
const run = record([], { threads: [{ id: '1', label: 'oracle' }] })

test('goes by label', () => {
  expect(is(run, 'oracle')).toBe(true)
  expect(is(run, 'critic')).toBe(false)
  expect(is(blank(), 'oracle')).toBe(null)
})

test('says what happened instead', () => {
  expect(says(run, 'critic')).toMatchInlineSnapshot(
    `"Expected the agent to use a thread labelled critic, but it used oracle."`,
  )
})
