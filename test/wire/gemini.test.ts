import { expect, test } from 'vitest'
import { calls, decode, sse } from './bodies.js'

const call = (functionCall, finishReason) => ({
  candidates: [{ content: { parts: [{ functionCall }] }, finishReason }],
})

test('arguments streamed by path are put together, with numbers as written', () => {
  const events = [
    call({ name: 'f', willContinue: true }),
    call({ partialArgs: [{ jsonPath: '$.__proto__.s', stringValue: 'a' }], willContinue: true }),
    call({
      partialArgs: [
        { jsonPath: '$.__proto__.s', stringValue: 'b' },
        { jsonPath: "$['n n'][0]", numberValue: 42 },
      ],
      willContinue: true,
    }),
  ]
  const rawOf = (...all) => calls(decode('gemini', sse(...all).replace('42', '42.0')))
  expect(rawOf(...events, call({}, 'STOP'))).toEqual([[null, 'f', '{"__proto__":{"s":"ab"},"n n":[42.0]}']])
  expect(rawOf(...events)).toEqual([[null, 'f', '{"__proto__":{"s":"ab"},"n n":[42.0]']])
})

test('a blocked prompt is a finished reply', () => {
  const reply = decode(
    'gemini',
    sse({ promptFeedback: { blockReason: 'SAFETY' }, usageMetadata: { promptTokenCount: 4 } }),
  )
  expect(reply).toMatchObject({ finished: true, stop_reason: 'SAFETY', input_tokens: 4, output_tokens: 0 })
})
