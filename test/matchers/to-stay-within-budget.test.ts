import { expect, test } from 'vitest'

import { blank, llm, record, using } from './records.js'

const { is, says } = using('toStayWithinBudget')
const one = {
  cost_usd: 0.1,
  input_tokens: 5,
  output_tokens: 5,
  started_at_ms: 0,
  duration_ms: 100,
  time_to_first_token_ms: 20,
}
const run = record([], { llm_calls: [llm(one), llm({ ...one, cost_usd: 0.2 })] })
const partial = record([], { llm_calls: [llm(one), llm()] })

test('never takes unknown for zero', () => {
  expect(is(run, { costUsd: 0.3, tokens: 20, llmCalls: 2, toolCalls: 0, latencyMs: 100, timeToFirstTokenMs: 20 })).toBe(
    true,
  )
  expect(is(run, { tokens: 19 })).toBe(false)
  expect(is(partial, { costUsd: 1 })).toBe(null)
  expect(is(partial, { costUsd: 0.05 })).toBe(false)
  expect(is(partial, { tokens: 100 })).toBe(null)
  expect(is({ ...run, reported: { cost_usd: 2 } }, { costUsd: 1 })).toBe(false)
  expect(is(blank(), { llmCalls: 1 })).toBe(null)
})

test('says what happened instead', () => {
  expect(says(run, { costUsd: 0.25, tokens: 19 })).toMatchInlineSnapshot(
    `"Expected the agent to stay within costUsd 0.25, tokens 19, but costUsd was 0.3; tokens was 20."`,
  )
  expect(says(run, {})).toMatchInlineSnapshot(
    `"toStayWithinBudget: The budget must be an object with some of costUsd, tokens, llmCalls, toolCalls, latencyMs, timeToFirstTokenMs, not {}."`,
  )
})
