import { afterEach, expect, test, vi } from 'vitest'
import { extractEvalRecord } from '../../../src/traces/eval-record/extract.js'
import { claude, jsonl, logged, otlp, save, statelog } from '../samples.js'

const extract = (events, options = {}) => extractEvalRecord(save(jsonl(events)), options)
const recorded = (value) => [logged(0, null, 'evalOutputRecorded', { value })]
afterEach(() => vi.unstubAllEnvs())

test('keeps file order within a millisecond, and warns of what it infers', async () => {
  expect(await extract(statelog)).toMatchObject({
    traceId: 'abc1',
    events: [
      { kind: 'llm', tokensIn: 7, tokensOut: null },
      { kind: 'tool_start' },
      { kind: 'tool_end' },
      { kind: 'llm' },
    ],
    evalValues: [{ value: 'Find x' }],
    evalOutputs: [{ value: 'In a.ts' }],
    warnings: [expect.stringContaining('evalValue()'), expect.stringContaining('evalOutput()')],
  })
})

test('previews end in an ellipsis, and 0 keeps all', async () => {
  expect((await extract(statelog, { previewChars: 4 })).events[1].argsPreview).toBe('{"q…')
  expect((await extract(statelog, { previewChars: 0 })).events[1].argsPreview).toBe('{"q":"x"}')
})

test('caps values by bytes, between characters', async () => {
  vi.stubEnv('STATELOG_EVAL_MAX_VALUE_BYTES', '12')
  expect((await extract(recorded('😀😀😀'))).evalOutputs).toEqual([
    { value: '😀😀', threadId: null, tMs: 0, truncated: true },
  ])
  expect((await extract(recorded([1000, 2000, 3000]))).evalOutputs[0].value).toBe('[1000,2000')
  vi.stubEnv('STATELOG_EVAL_MAX_VALUE_BYTES', '14')
  expect((await extract(recorded('😀😀😀'))).evalOutputs[0]).not.toHaveProperty('truncated')
  vi.stubEnv('STATELOG_EVAL_MAX_VALUE_BYTES', '1MB')
  await expect(extract(statelog)).rejects.toThrow('STATELOG_EVAL_MAX_VALUE_BYTES is "1MB". Give a whole number')
})

test("an interrupt's first resolution stands", async () => {
  const { interrupts } = await extract([
    logged(0, null, 'interruptThrown', { interruptId: 'a', interruptData: { file: 'x' } }),
    logged(1, null, 'interruptResolved', {
      interruptId: 'a',
      outcome: 'rejected',
      resolvedBy: 'policy',
      interrupt: { effect: 'write' },
    }),
    logged(2, null, 'interruptResolved', { interruptId: 'a', outcome: 'approved', resolvedBy: 'user' }),
    logged(3, null, 'interruptThrown', { interruptId: 'b' }),
  ])
  expect(interrupts).toMatchObject([
    { kind: 'write', data: { file: 'x' }, outcome: 'rejected', resolvedBy: 'policy', thrownAtMs: 0, resolvedAtMs: 1 },
    { outcome: 'unresolved', resolvedAtMs: null },
  ])
})

test('other formats go through their record', async () => {
  const timed = await extract(otlp)
  expect(timed.events.map(({ kind, tMs }) => `${kind} ${tMs}`)).toEqual([
    'llm 2',
    'tool_start 2',
    'llm 4',
    'tool_end 5',
    'llm 7',
  ])
  expect(await extract(claude)).toMatchObject({
    traceId: 's1',
    threads: [{ label: 'Explore', threadType: 'subthread' }],
    errors: [{ errorType: 'toolError', message: 'denied', tMs: null }],
    metrics: { llmCalls: 3, tokensOutTotal: 57, costUsdTotal: 0.5, toolCounts: { Agent: 1, Bash: 1 } },
  })
  expect((await extract(claude.slice(0, 4))).incomplete).toEqual([
    { tool: 'Agent', startedAtMs: null, spanId: 't1', threadId: null },
  ])
})
