import { expect, test } from 'vitest'
import { blankLlmCall, blankRecord, blankToolCall } from '../../../src/record/blank.js'
import { toOtlp } from '../../../src/traces/otlp/write.js'
import { essence, feed, samples } from '../samples.js'
import { recordOfExports } from './merged.js'

const raw = '{"id": 12345678901234567890, "n": 1, "n": 42.0}'
const live = blankRecord({
  case_id: 'refund/partial',
  status: 'failed',
  started_at: '2026-01-01T00:00:00.000Z',
  evidence: ['model_calls', 'tool_calls'],
  cost_usd: 0.5,
  final_message: 'Refunded',
  llm_calls: [
    blankLlmCall({
      protocol: 'anthropic',
      requested_model: 'claude',
      system: 'Be brief',
      request_messages: [{ role: 'user', content: [{ type: 'text', text: 'Refund' }] }],
      response_blocks: [raw, '{"cut', ''].map((text) => ({
        type: 'tool_call',
        call_id: null,
        name: 'pay',
        arguments_raw: text,
      })),
      text: '',
      input_tokens: 3,
      cache_read_input_tokens: 10,
      cache_write_input_tokens: 20,
      cost_usd: 0.5,
    }),
  ],
  tool_calls: [
    blankToolCall({
      name: 'pay',
      arguments_raw: raw,
      arguments_parsed: JSON.parse(raw),
      arguments_verbatim: true,
      llm_call: 0,
      result_raw: '42',
      completed: true,
      started_at_ms: 9,
    }),
    blankToolCall({
      name: 'log',
      handler_observed: true,
      arguments_received: { n: 42 },
      error: 'boom',
      started_at_ms: 1,
    }),
  ],
})

test.each([['vitest', live], ...Object.entries(samples).map(([format, events]) => [format, feed(format, events)])])(
  'a %s record reads back',
  (_, record) => {
    expect(essence(recordOfExports([JSON.parse(JSON.stringify(toOtlp(record)))]))).toEqual(essence(record))
  },
)

test('follows the conventions, with the same ids each time', () => {
  expect(toOtlp(live)).toEqual(toOtlp(live))
  const [root, model, tool] = toOtlp(live).resourceSpans[0].scopeSpans[0].spans
  expect([root.name, model.name, tool.name]).toEqual(['invoke_agent refund/partial', 'chat claude', 'execute_tool pay'])
  expect(model).toMatchObject({ traceId: expect.stringMatching(/^[0-9a-f]{32}$/), parentSpanId: root.spanId, kind: 3 })
  expect(Object.fromEntries(model.attributes.map(({ key, value }) => [key, value]))).toMatchObject({
    'gen_ai.provider.name': { stringValue: 'anthropic' },
    'gen_ai.usage.input_tokens': { intValue: '33' },
    'gen_ai.system_instructions': { stringValue: '[{"type":"text","content":"Be brief"}]' },
    'gen_ai.input.messages': { stringValue: '[{"role":"user","parts":[{"type":"text","content":"Refund"}]}]' },
  })
})

test('the standard attributes alone give the calls and threads', () => {
  const exported = JSON.parse(
    JSON.stringify(toOtlp(feed('claude-code', samples['claude-code']))).replaceAll('runrecord.fields', 'other'),
  )
  expect(recordOfExports([exported])).toMatchObject({
    tool_calls: [{ name: 'Agent' }, { name: 'Bash', error: 'denied' }],
    threads: [{ label: 'Explore' }],
    final_message: '21 files',
  })
})
