import { readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { tryParse } from '../../src/json/raw.js'
import { recordSchema } from '../../src/record/schema.js'
import { extractEvalRecord } from '../../src/traces/eval-record/extract.js'
import { evalRecordOf } from '../../src/traces/eval-record/from-record.js'
import { eventsOf } from '../../src/traces/events.js'
import { toOtlp } from '../../src/traces/otlp/write.js'
import { readTraces } from '../../src/traces/read.js'
import { corpus, hasCorpus } from '../support/corpus.js'
import { seeded } from '../support/random.js'
import { recordOfExports } from './otlp/merged.js'
import { feed, jsonl, samples, save } from './samples.js'

const ODD = ['__proto__', 'constructor', 1e308, -1, '9'.repeat(20), '', undefined, { toString: 1 }]

/** Replaces values at random, also inside JSON that is held in a string. */
function mutate(value, random) {
  if (random.next() < 0.025) return random.next() < 0.5 ? random.json(2) : random.pick(ODD)
  if (typeof value === 'string' && /^[[{]/.test(value) && tryParse(value))
    return JSON.stringify(mutate(JSON.parse(value), random))
  if (Array.isArray(value)) return value.map((one) => mutate(one, random) ?? null)
  if (typeof value !== 'object' || value === null) return value
  const key = (name) => (random.next() < 0.005 ? '__proto__' : name)
  return Object.fromEntries(Object.entries(value).map(([name, one]) => [key(name), mutate(one, random)]))
}

const inputs = [...Object.entries(samples), ['otlp', [toOtlp(feed('claude-code', samples['claude-code']))]]]

test.each(inputs)('any %s events give a valid record, which can be exported (%#)', (format, events) => {
  const random = seeded(7)
  for (let round = 0; round < 100; round++) {
    const mixed = events.flatMap((event) => (random.next() < 0.1 ? [random.pick(events), event] : [event]))
    const record = feed(format, JSON.parse(JSON.stringify(mixed.map((event) => mutate(event, random)))))
    expect(recordSchema.safeParse(JSON.parse(JSON.stringify(record))).error, `round ${round}`).toBeUndefined()
    expect(eventsOf(record).at(-1).type).toBe('result')
    expect(evalRecordOf(record, { source: '' }).metrics.toolStarts).toBe(record.tool_calls.length)
    expect(recordOfExports([toOtlp(record)]).tool_calls).toEqual(record.tool_calls)
  }
  expect(Object.keys(Object.prototype)).toEqual([])
})

test.each(Object.entries(samples))('a damaged %s file is read or clearly refused', async (_, events) => {
  const random = seeded(11)
  for (let round = 0; round < 30; round++) {
    const bytes = Buffer.from(jsonl(events.map((event) => mutate(event, random) ?? null)))
    if (round % 2) bytes[random.int(bytes.length)] = random.int(256)
    const file = save(round % 3 ? bytes : bytes.subarray(0, random.int(bytes.length)))
    for (const read of [readTraces, extractEvalRecord]) {
      await read(file).catch((error) => expect(error.name, error.stack).toBe('RunrecordError'))
    }
  }
})

const more = join(corpus, 'traces-more')
const files = hasCorpus
  ? readdirSync(more, { recursive: true }).filter((file) => /(?<!expected)\.jsonl?$/.test(file))
  : []

test.skipIf(!hasCorpus).each(files)('%s with odd values gives valid records, or is clearly refused', async (file) => {
  const random = seeded(3)
  const text = readFileSync(join(more, file), 'utf8').trim()
  const events = (file.endsWith('.jsonl') ? text.split('\n') : [text]).map((line) => JSON.parse(line))
  for (let round = 0; round < 8; round++) {
    const records = await readTraces(save(jsonl(events.map((event) => mutate(event, random) ?? null)))).catch(
      (error) => {
        expect(error.name, error.stack).toBe('RunrecordError')
        return []
      },
    )
    for (const record of records) {
      expect(recordSchema.safeParse(JSON.parse(JSON.stringify(record))).error, `round ${round}`).toBeUndefined()
      expect(eventsOf(record).at(-1).type).toBe('result')
    }
  }
})
