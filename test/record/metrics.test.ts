import { expect, test } from 'vitest'
import { blankLlmCall, blankRecord, blankToolCall } from '../../src/record/blank.js'
import { costOf, isSameModel, latencyOf } from '../../src/record/metrics.js'

test.for([
  ['claude-sonnet-4-0', 'claude-sonnet-4-20250514', true],
  ['claude-3-5-haiku-latest', 'claude-3-5-haiku-20241022', true],
  ['gpt-4o', 'gpt-4o-2024-08-06', true],
  ['openai/gpt-4.1', 'gpt-4.1-2025-04-14', true],
  ['us.anthropic.claude-haiku-4-5-20251001-v1:0', 'claude-haiku-4-5-20251001', true],
  ['llama3', 'llama3:latest', true],
  ['gpt-4o', 'gpt-4o-mini-2024-07-18', false],
  ['claude-sonnet-4-0', 'claude-sonnet-4-5-20250929', false],
  ['gpt-4o-2024-08-06', 'gpt-4o-2024-11-20', false],
])('%s served as %s: %s', ([requested, served, same]) => {
  expect(isSameModel(requested, served)).toBe(same)
})

test('latency leaves out retry sleep, also inside a tool, and counts overlaps once', () => {
  const failed_tries = [{ started_at_ms: 100, duration_ms: 10, http_status: 429, error: '', inferred: false }]
  const llm_calls = [
    blankLlmCall({ started_at_ms: 0, duration_ms: 50 }),
    blankLlmCall({ started_at_ms: 20, duration_ms: 50 }),
    blankLlmCall({ started_at_ms: 100, duration_ms: 30, retries: 1, retry_sleep_ms: 1000, failed_tries }),
  ]
  const tool_calls = [blankToolCall({ name: 'ask', started_at_ms: 95, duration_ms: 1040 })]
  expect([latencyOf(blankRecord({ llm_calls, tool_calls })), latencyOf(blankRecord())]).toEqual([70 + 40, null])
})

test('one unpriced call makes the cost unknown, and a refused one does not', () => {
  const priced = blankLlmCall({ cost_usd: 1 })
  expect([costOf([priced, blankLlmCall()]), costOf([priced, blankLlmCall({ error: 'HTTP 401' })]), costOf([])]).toEqual(
    [null, 1, null],
  )
})
