import { expect, test } from 'vitest'
import { blankLlmCall } from '../../src/record/blank.js'
import { diffRuns } from '../../src/store.js'
import { many, PROMPT, record, scratchRuns, storeRun } from './suite.js'

const BILLING = { system: 'Settle it.\n', tools: [{ name: 'refund' }], model: 'agent-1', temperature: 0 }
const SALES = { system: 'Sell more.\n', tools: [{ name: 'offer' }], model: 'agent-1', temperature: 0 }

/** Twelve cases that pass, and then fail. Each function gives a case's second agent. */
function compared(before, after) {
  const runsDir = scratchRuns()
  const run = (id, second, pass) => {
    const calls = (at) => [{ model: 'agent-1', system: PROMPT }, second(at)].map((call) => blankLlmCall(call))
    return storeRun(
      runsDir,
      id,
      many(12, (at) => record(`a/${at}`, { pass, llm_calls: calls(at) })),
    )
  }
  return diffRuns(run('old', before, true), run('new', after, false))
}

test.for([
  ['prompt', { system: 'Refuse it.\n' }],
  ['tool_schema', { tools: [{ name: 'credit' }] }],
  ['model', { model: 'agent-2' }],
  ['temperature', { temperature: 1 }],
])("a second agent's %s is named", ([cause, edit]) => {
  const { conclusion, texts } = compared(
    () => BILLING,
    () => ({ ...BILLING, ...edit }),
  )
  expect(conclusion.cause).toBe(cause)
  expect(texts.map(({ patch }) => patch)).toEqual(
    cause === 'prompt' ? ['@@ -1,1 +1,1 @@\n-Settle it.\n+Refuse it.'] : [],
  )
})

test('another route, or a prompt that holds what a model wrote, is no edit', () => {
  expect(
    compared(
      (at) => (at > 0 ? BILLING : SALES),
      () => SALES,
    ).conclusion.cause,
  ).toBe('unexplained')
  const noting = (word) => (at) => ({ ...BILLING, system: `Triage said: ${word} ${at}` })
  expect(compared(noting('refund'), noting('repay')).conclusion.cause).toBe('unexplained')
})
