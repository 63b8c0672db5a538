import { expect, test } from 'vitest'
import { runCheck } from '../../matchers/checks.js'
import { raw } from '../../matchers/raw.js'
import { readTrace } from '../../src/traces/read.js'
import { feed, jsonl, samples, save } from './samples.js'

// Null is a matcher's "cannot tell".
test.each([
  ['claude-code', 'toHaveCalledToolBefore', ['Agent', 'Bash'], true],
  ['claude-code', 'toHaveUsedThread', ['Explore'], true],
  ['claude-code', 'toHaveNoPermissionDenials', [], false],
  ['claude-code', 'toStayWithinBudget', [{ costUsd: 0.2 }], false],
  ['claude-code', 'toHaveReceivedRawArg', ['Bash', 'command', raw('"ls"')], null],
  ['codex', 'toHaveCalledTool', ['Bash', { command: 'b' }], true],
  ['codex', 'toHaveNoToolErrors', [], false],
  ['codex', 'toStayWithinBudget', [{ tokens: 105 }], true],
  ['codex', 'toBeServedBy', ['gpt-5'], null],
  ['codex', 'toHaveNoPermissionDenials', [], null],
  ['statelog', 'toHaveUsedThread', ['oracle'], true],
  ['statelog', 'toHaveToolResult', ['grep', ['a.ts']], true],
  ['statelog', 'toHaveGroundedArg', ['grep', 'q'], true],
  ['statelog', 'toBeServedBy', ['gpt-5'], true],
  ['otlp', 'toHaveFinalMessage', [/30 days/], true],
  ['otlp', 'toHaveReceivedRawArg', ['research', 'days', '30'], true],
  ['otlp', 'toHaveNoCoercedArgs', [], null],
  ['otlp', 'toStayWithinBudget', [{ latencyMs: 5 }], true],
])('on a %s trace, %s(%j) is %s', (format, matcher, args, pass) => {
  expect(runCheck(matcher, feed(format, samples[format]), args).pass).toBe(pass)
})

test('a cut trace shows what happened, and never what did not', async () => {
  const record = await readTrace(save(`${jsonl(samples['claude-code'])}{"type":"assistant","mess`))
  const verdict = (matcher, ...args) => runCheck(matcher, record, args).pass
  expect(verdict('toHaveCalledTool', 'Bash')).toBe(true)
  expect([
    verdict('toHaveCalledTool', 'Write'),
    verdict('toHaveCalledToolTimes', 'Bash', 1),
    verdict('toHaveUsedThread', 'Plan'),
    verdict('toStayWithinBudget', { costUsd: 100 }),
  ]).toEqual([null, null, null, null])
})
