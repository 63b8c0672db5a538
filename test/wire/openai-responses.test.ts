import { expect, test } from 'vitest'
import { calls, decode } from './bodies.js'

test('items become blocks, and the history as they are', () => {
  const output = [
    { type: 'reasoning', summary: [{ type: 'summary_text', text: 'Hm' }] },
    { type: 'web_search_call', id: 'ws' },
    { type: 'shell_call', call_id: 's', action: {}, environment: { type: 'container_reference' } },
    { type: 'message', content: [{ type: 'refusal', refusal: 'No' }] },
    { type: 'custom_tool_call', call_id: 'a', name: 'sql', input: 'SELECT 1' },
    { type: 'computer_call', call_id: 'b', action: { type: 'wait' } },
  ]
  const reply = decode('openai-responses', { id: 'resp_1', status: 'completed', output })
  expect(reply).toMatchObject({ response_id: 'resp_1', text: '', history: output })
  expect(reply.blocks.slice(0, 4)).toMatchObject([
    { type: 'reasoning', text: 'Hm' },
    { type: 'server_tool', name: 'web_search' },
    { type: 'server_tool', name: 'shell' },
    { type: 'refusal', text: 'No' },
  ])
  expect(calls(reply)).toEqual([
    ['a', 'sql', 'SELECT 1'],
    ['b', 'computer', '{"type":"wait"}'],
  ])
})

test('a background response does not pass for an empty one', () => {
  expect(decode('openai-responses', { status: 'queued', output: [] })).toMatchObject({
    pending: true,
    stop_reason: null,
  })
})
