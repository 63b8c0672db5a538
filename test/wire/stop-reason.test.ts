import { expect, test } from 'vitest'
import { stopKind } from '../../src/wire/stop-reason.js'

test.for([
  ['end_turn', 'text', 'end'],
  ['STOP', 'tool_call', 'tool_use'],
  ['completed', 'tool_call', 'tool_use'],
  ['completed', 'server_tool', 'end'],
  ['stop', 'refusal', 'refusal'],
  ['length', 'tool_call', 'max_tokens'],
  ['SAFETY', 'text', 'refusal'],
  ['stop_sequence', 'text', 'stop_sequence'],
  ['constructor', 'text', 'other'],
  [null, 'text', null],
])('%s after %s is %s', ([stop_reason, type, kind]) => {
  expect(stopKind({ stop_reason, response_blocks: [{ type }] })).toBe(kind)
})
