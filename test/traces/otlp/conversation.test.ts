import { expect, test } from 'vitest'
import { readTrace } from '../../../src/traces/read.js'
import { jsonl, namesOf, save } from '../samples.js'

function span(traceId, second, fields) {
  const attributes = Object.entries(fields).map(([key, value]) => ({
    key: `gen_ai.${key}`,
    value: { stringValue: typeof value === 'string' ? value : JSON.stringify(value) },
  }))
  const times = { startTimeUnixNano: `${second}000000000`, endTimeUnixNano: `${second}500000000` }
  return { resourceSpans: [{ scopeSpans: [{ spans: [{ traceId, spanId: `s${second}`, attributes, ...times }] }] }] }
}
const chat = (asked, parts, more = {}) => ({
  'operation.name': 'chat',
  'input.messages': asked.map((content) => ({ role: 'user', parts: [{ type: 'text', content }] })),
  'output.messages': [{ parts }],
  ...more,
})
const text = [{ type: 'text', content: 'Yes' }]

test.each(['cache_write', 'cache_creation'])('cache writes are read from %s', async (name) => {
  const usage = { 'usage.input_tokens': 1000, [`usage.${name}.input_tokens`]: 900 }
  const { llm_calls } = await readTrace(save(jsonl([span('a', 1, chat([], text, usage))])))
  expect(llm_calls).toMatchObject([{ input_tokens: 100, cache_write_input_tokens: 900 }])
})

test('a call that a reply asked for counts also if only other calls have spans', async () => {
  const asks = ['ran', 'refused'].map((name) => ({ type: 'tool_call', id: name, name }))
  const ran = { 'operation.name': 'execute_tool', 'tool.name': 'ran', 'tool.call.id': 'ran' }
  expect(namesOf(await readTrace(save(jsonl([span('a', 1, chat([], asks)), span('a', 2, ran)]))))).toEqual([
    'ran',
    'refused',
  ])
})

test('traces of one conversation are its turns, and a side call is no turn', async () => {
  const id = { 'conversation.id': 'talk' }
  const file = save(
    jsonl([
      span('b', 3, chat(['One', 'Two'], text, id)),
      span('a', 1, chat(['One'], text, id)),
      span('a', 2, chat(['Is it safe?'], text)),
    ]),
  )
  expect((await readTrace(file)).turns).toMatchObject([
    { input: 'One', llm_calls: [0, 1] },
    { input: 'Two', llm_calls: [2] },
  ])
  expect((await readTrace(file, { traceId: 'talk' })).turns).toHaveLength(2)
  expect((await readTrace(file, { traceId: 'b' })).turns).toHaveLength(1)
})

test('a result in a later request whose call has no span is a gap', async () => {
  const history = [
    { role: 'user', content: 'Go' },
    { role: 'tool', tool_call_id: 'earlier', content: '1' },
  ]
  const lost = { role: 'tool', tool_call_id: 'lost', content: '2' }
  const spans = [history, [...history, lost]].map((messages, at) =>
    span('a', at + 1, chat([], text, { 'input.messages': messages })),
  )
  expect((await readTrace(save(jsonl(spans)))).gaps).toMatchObject([{ detail: expect.stringContaining('(lost)') }])
})
