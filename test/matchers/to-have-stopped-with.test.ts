import { expect, test } from 'vitest'

import { llm, record, using } from './records.js'

const { is, says } = using('toHaveStoppedWith')
const stopped = (stop_reason) => record([], { llm_calls: [llm({ stop_reason })] })

test('compares across providers', () => {
  expect(is(stopped('STOP'), 'end_turn')).toBe(true)
  expect(is(stopped('length'), 'max_tokens')).toBe(true)
  expect(is(stopped('pause_turn'), 'typo')).toBe(false)
  expect(is(stopped(null), 'stop')).toBe(null)
})

test('says what happened instead', () => {
  expect(says(stopped('length'), 'end_turn')).toMatchInlineSnapshot(
    `"Expected the agent to stop with end_turn, but it stopped with "length"."`,
  )
})
