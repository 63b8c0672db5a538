import { expect, test } from 'vitest'
import { anthropicBlock, anthropicEvents, calls, decode, sse } from './bodies.js'

const stream = (...events) => decode('anthropic-messages', sse(...anthropicEvents(...events)))
const input = (partial_json) => ({ type: 'input_json_delta', partial_json })
const toolUse = { type: 'tool_use', id: 'c', name: 'f', input: {} }

test('a stream gives the history and blocks of the same reply sent whole', () => {
  const content = [
    { type: 'thinking', thinking: 'Hm', signature: 'sig' },
    { type: 'redacted_thinking', data: 'x' },
    { type: 'server_tool_use', id: 's', name: 'web_search', input: { query: 'q' } },
    { type: 'web_search_tool_result', tool_use_id: 's', content: [] },
    { type: 'text', text: 'Hi', citations: [{ cited_text: 'q' }] },
    { ...toolUse, input: { a: 1 } },
  ]
  const reply = stream(
    ...anthropicBlock(
      0,
      { type: 'thinking', thinking: '' },
      { type: 'thinking_delta', thinking: 'Hm' },
      { type: 'signature_delta', signature: 'sig' },
    ),
    ...anthropicBlock(1, content[1]),
    ...anthropicBlock(2, { ...content[2], input: {} }, input('{"query":"q"}')),
    ...anthropicBlock(3, content[3]),
    ...anthropicBlock(
      4,
      { type: 'text', text: '' },
      { type: 'citations_delta', citation: { cited_text: 'q' } },
      { type: 'text_delta', text: 'Hi' },
    ),
    ...anthropicBlock(5, toolUse, input('{"a"'), input(':1}')),
  )
  expect(reply).toMatchObject({ response_id: 'msg_1', input_tokens: 9, output_tokens: 5 })
  expect(reply.history).toEqual([{ role: 'assistant', content }])
  expect(reply.blocks).toEqual(decode('anthropic-messages', { content }).blocks)
  expect(reply.blocks.map(({ type }) => type).join()).toBe('reasoning,reasoning,server_tool,server_tool,text,tool_call')
})

test('input that comes whole in the start event is kept', () => {
  expect(calls(stream(...anthropicBlock(0, { ...toolUse, input: { a: 1 } })))).toEqual([['c', 'f', '{"a":1}']])
})

test('a call that the server withdrew is kept, but neither as a call nor in the history', () => {
  const reply = stream(...anthropicBlock(0, toolUse, input('{"a')).slice(0, -1), {
    type: 'content_block_stop',
    index: 0,
    incomplete: true,
  })
  expect(reply).toMatchObject({ blocks: [{ type: 'other', raw: { name: 'f', input: '{"a' } }], history: [] })
})

test('a fallback names the model that served the reply', () => {
  expect(stream(...anthropicBlock(0, { type: 'fallback', to: { model: 'other' } })).model).toBe('other')
})
