import { expect, test } from 'vitest'
import { totalReported } from '../../src/process/reported.js'

const step = (session, cost_usd, resumes = false) => {
  const token_usage = { input: cost_usd, output: cost_usd, cache_read: null, cache_create: null }
  return { session, resumes, calls: [], reported: { cost_usd, num_turns: 1, token_usage, per_model_usage: null } }
}

test("a resumed session's running totals count once", () => {
  const steps = [step('a', 1), step('b', 5), step('a', 2, true), step('a', 3, true)]
  expect(totalReported(steps, [])).toMatchObject({ cost_usd: 8, num_turns: 4, token_usage: { output: 8 } })
})

test('totals that go on from a session outside the attempt are unknown', () => {
  expect(totalReported([step('a', 1), step('old', 40, true)], []).cost_usd).toBeNull()
})
