import { expect, test } from 'vitest'
import { decodeOtlpProtobuf } from '../../../src/traces/otlp/protobuf.js'
import { readTrace } from '../../../src/traces/read.js'
import { feed, jsonl, save } from '../samples.js'

const attributesOf = (fields) =>
  Object.entries(fields).map(([key, value]) => ({
    key,
    value: { stringValue: typeof value === 'string' ? value : JSON.stringify(value) },
  }))
const span = (second, fields, events = []) => ({
  traceId: 'aa',
  spanId: `0${second}`,
  startTimeUnixNano: `${second}000000000`,
  endTimeUnixNano: `${second}500000000`,
  attributes: attributesOf({ 'gen_ai.operation.name': 'chat', ...fields }),
  events: events.map(([name, fields]) => ({ name, attributes: attributesOf(fields) })),
})
const spans = (...all) => ({ resourceSpans: [{ scopeSpans: [{ spans: all }] }] })
const logs = (spanId, events) => {
  const logRecords = events.map(([eventName, body]) => ({
    traceId: 'aa',
    spanId,
    eventName,
    body: { stringValue: JSON.stringify(body) },
  }))
  return { resourceLogs: [{ scopeLogs: [{ logRecords }] }] }
}
const read = (...exports) => readTrace(save(jsonl(exports)))

const tool_calls = [{ id: 'c', type: 'function', function: { name: 'find', arguments: '{"q":1}' } }]
const asked = ['gen_ai.user.message', { content: 'Go' }]
const turns = [
  [asked, ['gen_ai.choice', { message: { tool_calls } }]],
  [
    asked,
    ['gen_ai.assistant.message', {}],
    ['gen_ai.tool.message', { id: 'c', content: 'it' }],
    ['gen_ai.choice', { message: { content: 'Done' } }],
  ],
]
const onSpans = (all) => [spans(...all.map((events, at) => span(at + 1, {}, events)))]
const details = (input, parts) => [
  ['gen_ai.client.inference.operation.details', { 'gen_ai.input.messages': input }],
  ['gen_ai.client.inference.operation.details', { 'gen_ai.output.messages': [{ parts }] }],
]
const go = { role: 'user', content: 'Go' }

test.each(
  Object.entries({
    'span events': onSpans(turns),
    'log records, before and after their spans': [
      logs('01', turns[0]),
      spans(span(1, {}), span(2, {})),
      logs('02', turns[1]),
    ],
    'one event with the details': onSpans([
      details([go], [{ type: 'tool_call', id: 'c', name: 'find', arguments: { q: 1 } }]),
      details([go, { role: 'tool', tool_call_id: 'c', content: 'it' }], [{ type: 'text', content: 'Done' }]),
    ]),
    "Semantic Kernel's events": onSpans(
      turns.map((events) => events.map(([name, body]) => [name, { 'gen_ai.event.content': body }])),
    ),
    "Pydantic AI's attribute": [
      spans(
        ...turns.map((events, at) =>
          span(at + 1, { events: events.map(([name, body]) => ({ 'event.name': name, ...body })) }),
        ),
      ),
    ],
  }),
)('content is read from %s', async (_, exports) => {
  expect(await read(...exports)).toMatchObject({
    gaps: [],
    turns: [{ input: 'Go', output: 'Done' }],
    tool_calls: [{ name: 'find', arguments_parsed: { q: 1 }, result_raw: 'it' }],
  })
})

test("Strands' events hold Bedrock's blocks", async () => {
  const result = { toolResult: { toolUseId: 'c', content: [{ text: 'it' }] } }
  const record = await read(
    ...onSpans([
      [asked, ['gen_ai.choice', { message: [{ toolUse: { toolUseId: 'c', name: 'find', input: { q: 1 } } }] }]],
      [asked, ['gen_ai.tool.message', { content: [result] }], ['gen_ai.choice', { message: [{ text: 'Done' }] }]],
    ]),
  )
  expect(record).toMatchObject({ output: 'Done', tool_calls: [{ name: 'find', result_raw: [{ text: 'it' }] }] })
})

test('a reply that was cut, and a log without its span, are gaps', async () => {
  const ran = span(2, { 'gen_ai.operation.name': 'execute_tool', 'gen_ai.tool.name': 'find' })
  const cut = span(1, {}, [asked, ['gen_ai.choice', { message: '[{"toolUse":' }]])
  expect((await read(spans(cut, ran))).gaps).toMatchObject([{ detail: expect.stringContaining('may not be whole') }])
  expect((await read(spans(ran), logs('01', turns[0]))).gaps).toHaveLength(1)
})

test('events without content do not make the tool calls known', async () => {
  const events = [
    ['gen_ai.user.message', {}],
    ['gen_ai.choice', { message: { role: 'assistant' } }],
  ]
  expect((await read(...onSpans([events]))).evidence).not.toContain('tool_calls')
})

test('logs are read from protobuf', () => {
  const field = (number, ...parts) => {
    const body = Buffer.concat(parts.map((part) => Buffer.from(part)))
    return Buffer.from([(number << 3) | 2, body.length, ...body])
  }
  const body = field(5, field(1, '{"message":{"content":"Done"}}'))
  const log = field(2, body, field(9, [0xaa]), field(10, [1]), field(12, 'gen_ai.choice'))
  expect(feed('otlp', [spans(span(1, {})), decodeOtlpProtobuf(field(1, field(2, log)), true)]).output).toBe('Done')
})
