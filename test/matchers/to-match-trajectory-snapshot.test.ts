import { test } from 'vitest'
import { blank, call, record } from './records.js'

test.concurrent.for(['42.0', '"42"'])('keeps the spelling of %s', async (amount, { expect }) => {
  await Promise.resolve()
  expect(
    record(['lookup', call('refund', `{"order": {"b":1,"a":[2]},"amount":${amount}}`)]),
  ).toMatchTrajectorySnapshot()
})

test('stores nothing without evidence', ({ expect }) => {
  expect(() => expect(blank({ source: 'otlp' })).toMatchTrajectorySnapshot()).toThrowErrorMatchingInlineSnapshot(
    `[Error: Expected the agent to match its snapshot, but the record cannot tell: this otlp trace holds no tool calls.]`,
  )
  expect(() => expect(record()).not.toMatchTrajectorySnapshot()).toThrow('cannot be used with .not')
})
