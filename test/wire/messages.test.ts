import { expect, test } from 'vitest'
import { readMessages, systemText } from '../../src/wire/messages.js'

test.for(
  Object.entries({
    Anthropic: [
      {
        role: 'user',
        content: [
          { type: 'text', text: 'Look' },
          { type: 'image', source: { data: 'AAAA' } },
        ],
      },
      {
        role: 'assistant',
        content: [
          { type: 'thinking', thinking: 'Hm' },
          { type: 'text', text: 'Ok' },
          { type: 'tool_use', input: { a: 1 } },
        ],
      },
      { role: 'user', content: [{ type: 'tool_result', content: [{ type: 'text', text: '{"n":1}' }] }] },
    ],
    Chat: [
      {
        role: 'user',
        content: [
          { type: 'text', text: 'Look' },
          { type: 'image_url', image_url: { url: 'data:' } },
        ],
      },
      { role: 'assistant', content: 'Ok', tool_calls: [{}] },
      { role: 'function', content: '{"n":1}' },
    ],
    Responses: [
      {
        role: 'user',
        content: [
          { type: 'input_text', text: 'Look' },
          { type: 'input_image', image_url: 'data:' },
        ],
      },
      { type: 'reasoning', content: [{ type: 'reasoning_text', text: 'Hm' }] },
      { type: 'message', role: 'assistant', content: [{ type: 'output_text', text: 'Ok' }] },
      { type: 'function_call', arguments: '{}' },
      { type: 'function_call_output', output: '{"n":1}' },
    ],
    Gemini: [
      { parts: [{ text: 'Look' }, { inlineData: { mimeType: 'image/png', data: 'AAAA' } }] },
      { role: 'model', parts: [{ text: 'Hm', thought: true }, { text: 'Ok' }, { functionCall: {} }] },
      { role: 'user', parts: [{ functionResponse: { response: { n: 1 } } }] },
    ],
    Bedrock: [
      { role: 'user', content: [{ text: 'Look' }, { image: { source: { bytes: 'AAAA' } } }] },
      { role: 'assistant', content: [{ text: 'Ok' }, { toolUse: {} }] },
      { role: 'user', content: [{ toolResult: { content: [{ json: { n: 1 } }] } }] },
    ],
    Ollama: [
      { role: 'user', content: 'Look', images: ['AAAA'] },
      { role: 'assistant', content: 'Ok' },
      { role: 'tool', content: '{"n":1}' },
    ],
    OpenTelemetry: [
      {
        role: 'user',
        parts: [
          { type: 'text', content: 'Look' },
          { type: 'blob', modality: 'image', content: 'AAAA' },
        ],
      },
      {
        role: 'assistant',
        parts: [{ type: 'reasoning', content: 'Hm' }, { type: 'text', content: 'Ok' }, { type: 'tool_call' }],
      },
      { role: 'tool', parts: [{ type: 'tool_call_response', response: { n: 1 } }] },
    ],
  }),
)('reads a history from %s', ([, messages]) => {
  expect(readMessages(messages)).toEqual([
    { role: 'user', text: 'Look\n[image]' },
    { role: 'assistant', text: 'Ok' },
    { role: 'tool', text: '{"n":1}' },
  ])
})

test('a result that only looks like content keeps all its data', () => {
  const response = { type: 'file', id: 'f_1' }
  expect(readMessages([{ role: 'tool', parts: [{ type: 'tool_call_response', response }] }])[0].text).toBe(
    JSON.stringify(response),
  )
})

test.for([
  ['a\nb'],
  [
    [
      { type: 'text', text: 'a' },
      { type: 'text', content: 'b' },
    ],
  ],
  [[{ text: 'a' }, { cachePoint: {} }, { text: 'b' }]],
  [{ parts: [{ text: 'a' }, { text: 'b' }] }],
  [
    [
      { role: 'system', content: 'a' },
      { role: 'developer', content: [{ type: 'text', text: 'b' }] },
    ],
  ],
])('reads the system prompt %j', ([system]) => {
  expect(systemText(system)).toBe('a\nb')
})

test('no system prompt is null', () => {
  expect([null, '', []].map(systemText)).toEqual([null, null, null])
})
