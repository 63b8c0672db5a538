import { expect, test } from 'vitest'
import { readTrace } from '../../../src/traces/read.js'
import { chat, exported, otlp, save, span } from '../samples.js'
import { recordOfExports } from './merged.js'

test('joins spans across exports, once each, with arguments as the model sent them', () => {
  expect(recordOfExports([...otlp, otlp[0]])).toMatchObject({
    agent: 'support',
    input: 'Refund?',
    final_message: '30 days',
    wall_clock_ms: 8,
    llm_calls: [
      { input_tokens: 36, cache_read_input_tokens: 64, thread_id: null },
      { thread_id: 't1' },
      { started_at_ms: 6 },
    ],
    tool_calls: [
      {
        call_id: 'k',
        arguments_raw: '{"days":"30"}',
        arguments_verbatim: false,
        result_raw: { ok: true },
        llm_call: 0,
      },
    ],
    threads: [{ id: 't1', label: 'research', duration_ms: 3 }],
  })
})

test('merges separate traces', () => {
  const spans = ['a', 'b'].map((traceId, at) =>
    span('s', '', at, at + 1, chat({ type: 'text', content: traceId }), { traceId }),
  )
  expect(recordOfExports([exported(...spans)])).toMatchObject({
    llm_calls: [{ text: 'a' }, { text: 'b' }],
    final_message: 'b',
  })
})

test('counts the inner of two model spans, with the content of the outer', () => {
  const inner = span('in', 'out', 1, 2, { 'llm.request.type': 'chat' })
  const record = recordOfExports([exported(span('out', '', 0, 3, chat({ type: 'text', content: 'Hi' })), inner)])
  expect(record.llm_calls).toMatchObject([{ text: 'Hi', duration_ms: 1 }])
})

test('without content or tool spans, tool calls are unknown', () => {
  const record = recordOfExports([exported(span('c', '', 0, 1, { 'gen_ai.operation.name': 'chat' }))])
  expect(record.evidence).not.toContain('tool_calls')
  expect(record.warnings).toEqual([expect.stringContaining('content capture')])
})

test('results without ids go to the calls of the last reply, in order', () => {
  const asks = { 'gen_ai.completion.0.tool_calls.10.name': 'late', 'gen_ai.completion.0.tool_calls.2.name': 'early' }
  const sends = Object.fromEntries(
    [0, 1].flatMap((n) => [
      [`gen_ai.prompt.${n}.role`, 'tool'],
      [`gen_ai.prompt.${n}.content`, `r${n}`],
    ]),
  )
  const spans = [asks, sends].map((values, at) =>
    span(`c${at}`, '', at, at + 1, { 'llm.request.type': 'chat', ...values }),
  )
  expect(recordOfExports([exported(...spans)]).tool_calls).toMatchObject([
    { name: 'early', result_raw: 'r0', result_seen_by: 1 },
    { name: 'late', result_raw: 'r1', completed: true },
  ])
})

test('a trace that stops at a tool request and lacks its root was killed', () => {
  expect(recordOfExports([exported(span('c', 'gone', 0, 1, chat({ type: 'tool_call', name: 'x' })))]).status).toBe(
    'killed',
  )
})

test('bare nanoseconds stay exact', async () => {
  const times = { startTimeUnixNano: '1760000000000000001', endTimeUnixNano: '1760000000000000004' }
  const text = JSON.stringify(exported(span('c', '', 0, 0, chat(), times))).replace(/"(\d{19})"/g, '$1')
  expect((await readTrace(save(text))).wall_clock_ms).toBe(0.000003)
})

test('a cycle of parents and a very long chain are read', () => {
  const chain = Array.from({ length: 20_000 }, (_, at) =>
    span(`s${at}`, `s${(at + 1) % 20_000}`, 0, 1, at === 5 ? chat() : {}),
  )
  expect(recordOfExports([{ resourceSpans: [{ scopeSpans: [{ spans: chain }] }] }]).llm_calls).toHaveLength(1)
})

const model = (values, rest = {}) => span('c', '', 0, 1, { 'gen_ai.operation.name': 'chat', ...values }, rest)
const recordOf = (...spans) => recordOfExports([exported(...spans)])
const replies = (...messages) => ({ 'gen_ai.output.messages': messages })
const rm = { parts: [{ type: 'tool_call', name: 'rm' }] }

test.each([
  { 'llm.output_messages.0.message.function_call_name': 'rm' },
  { 'gen_ai.completion.0.function_call.name': 'rm' },
  {
    'llm.output_messages.0.message.content': 'Wait',
    'llm.output_messages.1.message.tool_calls.0.tool_call.function.name': 'rm',
  },
  replies({ parts: [{ type: 'reasoning' }] }, rm),
  replies({ role: 'assistant', content: 'Wait', tool_calls: [{ id: '1', function: { name: 'rm' } }] }),
  replies({ parts: [{ type: 'tool_use', id: '1', name: 'rm', input: {} }] }),
  replies({ type: 'function_call', call_id: '1', name: 'rm', arguments: '{}' }),
])('finds the call in %j', (values) => {
  expect(recordOf(model(values)).tool_calls).toMatchObject([{ name: 'rm' }])
})

test('a second choice is not part of the reply', () => {
  expect(recordOf(model({ ...replies({ parts: [] }, rm), 'gen_ai.request.choice.count': 2 })).tool_calls).toEqual([])
})

test('spans that name no operation are known by what they hold', () => {
  const asks = span('c', '', 0, 1, { 'gen_ai.completion.0.tool_calls.0.name': 'ls' })
  const runs = span('t', '', 2, 3, { 'gen_ai.tool.name': 'rm', tool_arguments: { a: 1 } })
  expect(recordOf(asks, runs).tool_calls).toMatchObject([{ name: 'rm', arguments_parsed: { a: 1 } }, { name: 'ls' }])
})

test('a finish reason alone is no content', () => {
  expect(recordOf(model({ 'gen_ai.completion.0.finish_reason': 'stop' })).evidence).not.toContain('tool_calls')
})

test('a reply that is cut, or that asks for a tool which nothing names, is a gap', () => {
  const tool = (at) => span('t', '', at, at + 1, { 'gen_ai.operation.name': 'execute_tool' })
  const asks = model({ 'gen_ai.response.finish_reasons': ['tool_calls'] })
  const gaps = (...spans) => recordOf(...spans).gaps.map(({ detail }) => detail)
  const cut = [expect.stringContaining('may not be whole')]
  expect(gaps(model({ 'ai.response.text': 'Wait', 'ai.response.toolCalls': '[{"toolNa' }))).toEqual(cut)
  expect(gaps(model({ 'gen_ai.output.messages': '[{"par' }), tool(2))).toEqual(cut)
  expect(gaps(model({ 'gen_ai.completion.0.content': 'Wait' }, { droppedAttributesCount: 3 }))).toEqual(cut)
  expect(gaps(model(replies(rm), { droppedAttributesCount: 3 }))).toEqual([])
  expect(gaps(tool(-2), asks)).toEqual([expect.stringContaining('does not say which')])
  expect(gaps(asks, tool(2))).toEqual([])
})

test.each([
  [{ 'gen_ai.usage.total_tokens': 110 }, 60],
  [{ 'gen_ai.usage.total_tokens': 150 }, 100],
  [{ 'ai.response.providerMetadata': { anthropic: { usage: { input_tokens: 100 } } } }, 100],
])('cached tokens are taken only out of a count that has them: %j', (values, input) => {
  const usage = { 'ai.usage.inputTokens': 100, 'ai.usage.outputTokens': 10, 'ai.usage.cachedInputTokens': 40 }
  expect(recordOf(model({ ...usage, ...values })).llm_calls[0].input_tokens).toBe(input)
})

test.each([
  [110, 10],
  [117, 17],
])('reasoning is added only to an output count that lacks it: a total of %i', (total, output) => {
  const usage = { 'ai.usage.inputTokens': 100, 'ai.usage.outputTokens': 10, 'ai.usage.reasoningTokens': 7 }
  expect(recordOf(model({ ...usage, 'ai.usage.totalTokens': total })).llm_calls[0].output_tokens).toBe(output)
})
