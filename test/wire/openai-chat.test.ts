import { expect, test } from 'vitest'
import { calls, chunk, decode, sse } from './bodies.js'

const stream = (...events) => decode('openai-chat', sse(...events))
const piece = (index, id, name, text) => chunk({ tool_calls: [{ index, id, function: { name, arguments: text } }] })
const _ = undefined
const TWO = [
  ['a', 'f', '{"x":1}'],
  ['b', 'f', '{"x":2}'],
]

test.for([
  [
    'interleaved by index',
    [
      [0, 'a', 'f', '{"x"'],
      [1, 'b', 'f', '{"x"'],
      [0, _, _, ':1}'],
      [1, _, _, ':2}'],
    ],
    TWO,
  ],
  [
    'sharing one index',
    [
      [0, 'a', 'f', '{"x"'],
      [0, _, _, ':1}'],
      [0, 'b', 'f', '{"x"'],
      [0, _, _, ':2}'],
    ],
    TWO,
  ],
  [
    'interleaved on one index',
    [
      [0, 'a', 'f', '{"x"'],
      [0, 'b', 'f', '{"x"'],
      [0, 'a', _, ':1}'],
      [0, 'b', _, ':2}'],
    ],
    TWO,
  ],
  [
    'without an index',
    [
      [_, 'a', 'f', '{"x"'],
      [_, _, _, ':1}'],
      [_, 'b', 'f', '{"x":2}'],
    ],
    TWO,
  ],
  [
    'without ids',
    [
      [0, '', 'f', '{"x":1}'],
      [0, '', 'f', '{"x":2}'],
    ],
    [
      [null, 'f', '{"x":1}'],
      [null, 'f', '{"x":2}'],
    ],
  ],
  [
    'sharing one id',
    [
      [0, 'a', 'f', '{}'],
      [1, 'a', 'f', '{}'],
    ],
    [
      ['a', 'f', '{}'],
      ['a', 'f', '{}'],
    ],
  ],
  [
    'repeating id and name',
    [
      [0, 'a', 'f', '{"x":"}'],
      [0, 'a', 'f', '{"}'],
      [0, 'a', 'f', ''],
    ],
    [['a', 'f', '{"x":"}{"}']],
  ],
  [
    'with a new id for each fragment',
    [
      [0, 'a', 'f', '{"x"'],
      [0, 'z', '', ':1}'],
    ],
    [TWO[0]],
  ],
  [
    'with a new index for each fragment',
    [
      [0, 'a', 'f', '{"x"'],
      [1, 'a', _, ':1}'],
    ],
    [TWO[0]],
  ],
  [
    'with a name in pieces',
    [
      [0, 'a', 'get_', ''],
      [0, _, 'it', '{}'],
    ],
    [['a', 'get_it', '{}']],
  ],
  ['with arguments that are not JSON', [[0, 'a', 'f', "{x: 'a"]], [['a', 'f', "{x: 'a"]]],
])('tool calls %s', ([, pieces, expected]) => {
  expect(calls(stream(...pieces.map((args) => piece(...args))))).toEqual(expected)
})

test('legacy and free-text calls', () => {
  const legacy = stream(
    chunk({ function_call: { name: 'f', arguments: '{' } }),
    chunk({ function_call: { arguments: '}' } }),
  )
  expect(calls(legacy)).toEqual([[null, 'f', '{}']])
  const message = { tool_calls: [{ id: 'a', type: 'custom', custom: { name: 'sql', input: 'SELECT 1' } }] }
  expect(calls(decode('openai-chat', { choices: [{ message }] }))).toEqual([['a', 'sql', 'SELECT 1']])
})

test('either a finish reason or [DONE] finishes a stream', () => {
  expect(stream(chunk({ content: 'a' })).finished).toBe(false)
  expect(stream(chunk({ content: 'a' }, 'stop')).finished).toBe(true)
  expect(stream(chunk({ content: 'a' }), '[DONE]')).toMatchObject({
    finished: true,
    stop_reason: null,
    input_tokens: null,
  })
})

test('usage is a running total, may come without choices, and is never negative', () => {
  const usage = (completion_tokens) => ({
    prompt_tokens: 10,
    completion_tokens,
    prompt_tokens_details: { cached_tokens: 64 },
  })
  const reply = stream(
    { ...chunk({ content: 'a' }), usage: usage(1) },
    { usage: usage(3) },
    { choices: null, usage: null },
  )
  expect(reply).toMatchObject({ text: 'a', input_tokens: 0, output_tokens: 3, cache_read_input_tokens: 64 })
})

test('reasoning, refusals and further choices stay out of the text', () => {
  const second = { choices: [{ index: 1, delta: { content: 'other' } }] }
  const reply = stream(chunk({ reasoning_content: 'Hm' }), second, chunk({ refusal: 'N' }), chunk({ refusal: 'o' }))
  expect(reply.text).toBe('')
  expect(reply.blocks).toEqual([
    { type: 'reasoning', text: 'Hm' },
    { type: 'refusal', text: 'No' },
    { type: 'other', raw: { choice: 1, block: { type: 'text', text: 'other' } } },
  ])
})
