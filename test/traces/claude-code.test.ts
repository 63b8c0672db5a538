import { expect, test } from 'vitest'
import { billedCost } from '../../src/traces/claude-code/result.js'
import { subagentOf } from '../../src/traces/claude-code/transcript.js'
import { traceReader } from '../../src/traces/formats.js'
import { claude, feed, returns, says } from './samples.js'

test('joins split messages, sub-agents, results and denials', () => {
  expect(feed('claude-code', claude)).toMatchObject({
    agent_version: '2.1.0',
    input: 'Count the files',
    cost_usd: 0.5,
    reported: { token_usage: { input: 9, output: 57, cache_read: null } },
    llm_calls: [
      { text: 'Déléguer 😀', input_tokens: 3, output_tokens: null },
      { thread_id: 't1' },
      { thread_id: null },
    ],
    tool_calls: [
      {
        name: 'Agent',
        llm_call: 0,
        result_seen_by: 2,
        error: null,
        arguments_verbatim: false,
        arguments_received: null,
      },
      { name: 'Bash', llm_call: 1, result_seen_by: null, error: 'denied', thread_id: 't1', completed: true },
    ],
    threads: [{ id: 't1', label: 'Explore', parent_id: null }],
    permission_denials: [{ tool_name: 'Bash' }],
  })
  expect(claude.map(subagentOf).filter(Boolean)).toEqual(['t1', 't1'])
})

test('a record taken midway stays as it was, and claims nothing about denials', () => {
  const reader = traceReader('claude-code')
  const records = claude.map((event) => {
    reader.push(event, JSON.stringify(event))
    return reader.record()
  })
  expect(records).toEqual(claude.map((_, at) => feed('claude-code', claude.slice(0, at + 1))))
  expect(records[3]).toMatchObject({ status: 'killed', tool_calls: [{ completed: false }] })
  expect(records[3].evidence).not.toContain('permission_denials')
})

test('partial messages give the exact arguments and output tokens', () => {
  const streamed = (event) => ({ type: 'stream_event', event })
  const record = feed('claude-code', [
    streamed({ type: 'message_start', message: { id: 'm' } }),
    streamed({ type: 'content_block_start', index: 0, content_block: { type: 'tool_use', id: 't' } }),
    ...['{"n": ', '42.0}'].map((partial_json) =>
      streamed({ type: 'content_block_delta', index: 0, delta: { partial_json } }),
    ),
    says('m', { type: 'tool_use', id: 't', name: 'pay', input: { n: 42 } }),
    streamed({ type: 'message_delta', delta: { stop_reason: 'tool_use' }, usage: { output_tokens: 86 } }),
  ])
  expect(record.tool_calls).toMatchObject([{ arguments_raw: '{"n": 42.0}', arguments_verbatim: true }])
  expect(record.llm_calls).toMatchObject([{ output_tokens: 86, stop_reason: 'tool_use' }])
})

test.each([
  [1, 1.01, 1],
  [1, 1.02, 1.02],
  [1, 0.5, 1],
  [undefined, 0.5, 0.5],
  [undefined, undefined, null],
])('the billed cost of %s stated and %s by model is %s', (stated, costUSD, billed) => {
  expect(billedCost({ total_cost_usd: stated, modelUsage: { a: { costUSD } } })).toBe(billed)
})

test('a message that was taken back is left out, and is a gap if its tool may have run', () => {
  const refused = { ...says('m1', { type: 'tool_use', id: 't1', name: 'Write', input: {} }), uuid: 'u1' }
  const retried = says('m2', { type: 'tool_use', id: 't2', name: 'Read', input: {} })
  const notice = { type: 'system', subtype: 'model_refusal_fallback', retracted_message_uuids: ['u1'] }
  const standing = { llm_calls: [{ response_id: 'm2' }], tool_calls: [{ name: 'Read', llm_call: 0 }] }
  expect(feed('claude-code', [refused, { ...retried, supersedes: ['u1'] }, notice])).toMatchObject({
    ...standing,
    gaps: [],
  })
  expect(feed('claude-code', [refused, returns('t1', 'ok'), retried, notice])).toMatchObject({
    ...standing,
    gaps: [{}],
  })
})

test('running totals count once, and add up only where they began anew', () => {
  const result = (total_cost_usd) => ({ type: 'result', subtype: 'success', num_turns: 1, total_cost_usd })
  expect(feed('claude-code', [1, 2, 3].map(result)).reported).toMatchObject({ cost_usd: 3, num_turns: 3 })
  expect(feed('claude-code', [2, 0].map(result)).cost_usd).toBe(2)
  expect(feed('claude-code', [result(1), { type: 'conversation_reset' }, result(2)]).cost_usd).toBe(3)
})
