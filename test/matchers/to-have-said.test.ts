import { expect, test } from 'vitest'
import { blank, llm, record, using } from './records.js'

const { is, says } = using('toHaveSaid')
const turn = (output, at) => ({
  input: 'hi',
  output,
  restorable: true,
  error: null,
  started_at_ms: at * 10,
  duration_ms: 5,
  llm_calls: null,
  tool_calls: null,
})
const saying = (outputs, ...texts) =>
  record([], {
    turns: outputs.map(turn),
    llm_calls: texts.map((text) => llm({ text, stop_reason: 'stop', started_at_ms: 1 })),
  })

test('looks at each reply, and not at what the agent kept back', () => {
  const run = saying(['Which order?', { reply: 'Refunded.' }], 'The code is 1234')
  expect(['order', /^Refunded/, '1234', 'hi there'].map((text) => is(run, text))).toEqual([true, true, false, false])
  expect(says(run, 'Sorry')).toMatchInlineSnapshot(
    `"Expected the agent to give a reply that contains "Sorry", but reply 1 is "Which order?"; reply 2 is "Refunded."."`,
  )
})

test("where the agent returned no text, its model's earlier words may have been seen", () => {
  const run = saying([null], 'The code is 1234', 'Done')
  expect(['Done', '1234', 'Sorry'].map((text) => is(run, text))).toEqual([true, null, false])
})

test('cannot tell of a reply that is unknown', () => {
  expect(is(blank(), 'x')).toBe(null)
  expect(is(saying(['a', { $type: 'stream' }]), 'x')).toBe(null)
})
