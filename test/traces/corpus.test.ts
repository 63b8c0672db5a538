import { readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, test } from 'vitest'
import { recordSchema } from '../../src/record/schema.js'
import { extractEvalRecord } from '../../src/traces/eval-record/extract.js'
import { toOtlp } from '../../src/traces/otlp/write.js'
import { readTrace, readTraces } from '../../src/traces/read.js'
import { corpus, hasCorpus } from '../support/corpus.js'
import { essence, save } from './samples.js'

const root = join(corpus, 'traces')
const files = hasCorpus ? readdirSync(root, { recursive: true, encoding: 'utf8' }).sort() : []
const json = (file) => JSON.parse(readFileSync(join(root, file), 'utf8'))
const traceOf = (file) =>
  join(
    root,
    files.find((one) => one.startsWith(`${file.split('.')[0]}.`) && !/expected|upstream/.test(one)),
  )

describe.skipIf(!hasCorpus)('the corpus', () => {
  test.each(files.filter((file) => file.endsWith('.expected.json')))('%s', async (file) => {
    const expected = json(file)
    if (expected.error) {
      await expect(readTrace(traceOf(file))).rejects.toThrow('holds 2 traces')
      expect(await readTraces(traceOf(file))).toHaveLength(2)
      return
    }
    const record = await readTrace(traceOf(file))
    expect(recordSchema.parse(record)).toEqual(record)
    expect(record.evidence.includes('model_calls') ? record.llm_calls.length : null).toBe(expected.llm_calls)
    expect([...new Set(record.llm_calls.map((call) => call.model))].sort()).toEqual(expected.models)
    expect(record.tool_calls.map((call) => call.name)).toEqual(expected.tool_calls)
    expect(record.final_message).toBe(expected.final_message)
    // The corpus has the cost that a trace states. These spans state none, and are priced by their models and tokens.
    if (record.source === 'otlp') expect(record.cost_usd).toBeGreaterThan(0)
    else expect(record.cost_usd).toEqual(expected.cost_usd === null ? null : expect.closeTo(expected.cost_usd, 9))
    expect(record.gaps).toHaveLength(record.source === 'codex' ? record.threads.length : 0)
    expect(record.permission_denials).toHaveLength(expected.permission_denials ?? 0)
    expect(record.llm_calls.filter((call) => call.error)).toHaveLength(expected.llm_calls_failed ?? 0)
    const failed = expected.failed ?? (expected.llm_calls_failed > 0 && expected.final_message === null)
    expect(record.status).toBe(failed ? 'errored' : 'passed')
    expect(record.threads).toHaveLength(/sub(agent|thread)/.test(file) ? 1 : 0)

    const back = await readTrace(save(JSON.stringify(toOtlp(record))))
    expect(essence(back)).toEqual(essence(record))
    expect((await extractEvalRecord(traceOf(file))).metrics.toolStarts).toBe(expected.tool_calls.length)
  })

  test.each(files.filter((file) => file.includes('.upstream-')))('agrees with %s', async (file) => {
    const upstream = json(file)
    const ours = await extractEvalRecord(traceOf(file))
    for (const key of ['traceId', 'recordVersion', 'formatVersion', 'durationMs', 'threads', 'errors', 'incomplete']) {
      expect(ours[key], key).toEqual(upstream[key])
    }
    const { contextTokensTotal, ...metrics } = upstream.metrics
    expect(ours.metrics).toEqual(metrics)
    // Upstream orders one millisecond by kind, and reads neither `effect` nor `evalInputRecorded`.
    const byKind = ours.events.toSorted((a, b) => a.tMs - b.tMs || a.kind.length - b.kind.length)
    const events = upstream.events.map(({ contextTokens, ...event }) => event)
    expect(byKind).toEqual(events.toSorted((a, b) => a.tMs - b.tMs || a.kind.length - b.kind.length))
    expect(ours.interrupts.map((one) => ({ ...one, kind: null }))).toEqual(upstream.interrupts)
    if (upstream.evalValues.length > 0) expect(ours.evalValues).toEqual(upstream.evalValues)
    if (upstream.evalOutputs[0].threadId !== null) expect(ours.evalOutputs).toEqual(upstream.evalOutputs)
  })
})
