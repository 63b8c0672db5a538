import { expect, test } from 'vitest'
import { requestText } from '../../src/answers/request-view.js'
import { blankLlmCall } from '../../src/record/blank.js'

const text = (request_messages, settings = {}) => requestText(blankLlmCall({ request_messages, settings }), [])

test.for([
  (a, b) => [{ parts: [{ functionCall: { id: a, args: {} } }, { functionResponse: { id: b } }] }],
  (a, b) => [
    { role: 'assistant', tool_calls: [{ id: a }] },
    { role: 'tool', tool_call_id: b },
  ],
  (a, b) => [
    {
      content: [
        { type: 'tool_use', id: a },
        { type: 'tool_result', tool_use_id: b },
      ],
    },
  ],
  (a, b) => [
    {
      content: [
        { type: 'tool-call', toolCallId: a },
        { type: 'tool-result', toolCallId: b },
      ],
    },
  ],
])('the ids of tool calls count only for which result belongs to which (%#)', (history) => {
  expect(text(history('x', 'x'))).toBe(text(history('y', 'y')))
  expect(text(history('x', 'x'))).not.toBe(text(history('x', 'y')))
})

test.for([
  (id) => [{ content: [{ type: 'tool_use', input: { call_id: id } }] }],
  (id) => [{ parts: [{ functionResponse: { response: { role: 'admin', id } } }] }],
  (id) => [{ type: 'item_reference', id }],
])("an id in the user's data, or one that stands for content, counts (%#)", (history) => {
  expect(text(history('x'))).not.toBe(text(history('y')))
})

test('a cache key does not count', () => {
  expect(text([], { prompt_cache_key: 'x' })).toBe(text([], { prompt_cache_key: 'y' }))
})

test("the frames of libraries in a stack trace are not compared, and the user's own are", () => {
  const sent = (...frames) =>
    requestText(blankLlmCall({ request_messages: [`${['Error: bad id', ...frames].join('\n    at ')}\nFix it.`] }), [])
  const live = sent('call (file:///a/node_modules/x.js:1:2)', 'tick (node:internal/task_queues:95:5)')
  expect(sent('call (C:\\b\\node_modules\\x.js:1:2)', 'async Promise.all (index 0)')).toBe(live)
  expect(live).toContain('Fix it.')
  expect(sent('refund (src/a.js:1:2)')).not.toBe(sent('refund (src/b.js:1:2)'))
})
