import { readFileSync } from 'node:fs'
import { expect, test } from 'vitest'
import { decodeOtlpProtobuf } from '../../../src/traces/otlp/protobuf.js'
import { spansOf } from '../../../src/traces/otlp/spans.js'
import { seeded } from '../../support/random.js'
import { recordOfExports } from './merged.js'

// The same two spans, written both ways by OpenTelemetry's own JavaScript encoder.
const fixture = JSON.parse(readFileSync(new URL('../fixtures/otel-sdk-export.json', import.meta.url), 'utf8'))
const bytes = Buffer.from(fixture.protobuf, 'base64')
const field = (number, body) => {
  const length = body.length < 128 ? [body.length] : [(body.length & 127) | 128, body.length >> 7]
  return Buffer.from([(number << 3) | 2, ...length, ...body])
}

test("gives what the SDK's JSON gives", () => {
  const decoded = decodeOtlpProtobuf(bytes)
  expect(spansOf(decoded)).toEqual(spansOf(fixture.json))
  expect(spansOf(decoded)[1].attributes.get('negative')).toBe(-5)
  expect(recordOfExports([decoded])).toMatchObject({
    llm_calls: [{ model: 'é😀', input_tokens: 300 }],
    tool_calls: [{ name: 'grep', error: 'no match', duration_ms: 0.5 }],
  })
})

test('skips unknown fields, and takes an empty body', () => {
  expect(decodeOtlpProtobuf(Buffer.concat([field(9, [1, 2]), bytes]))).toEqual(decodeOtlpProtobuf(bytes))
  expect(decodeOtlpProtobuf(new Uint8Array())).toEqual({ resourceSpans: [] })
})

test('refuses a cut or too deep body', () => {
  expect(() => decodeOtlpProtobuf(bytes.subarray(0, -1))).toThrow('cut short')
  let value = Buffer.alloc(0)
  for (let depth = 0; depth < 60; depth++) value = field(5, field(1, value))
  expect(() => decodeOtlpProtobuf(field(1, field(1, field(1, field(2, value)))))).toThrow('nests deeper than 100')
})

test('damaged bytes give a record or a clear refusal', () => {
  const random = seeded(1)
  for (let round = 0; round < 400; round++) {
    const damaged = Buffer.from(bytes)
    for (let hits = 1 + random.int(3); hits > 0; hits--) damaged[random.int(bytes.length)] = random.int(256)
    try {
      recordOfExports([decodeOtlpProtobuf(damaged)])
    } catch (error) {
      expect(error.name, error.stack).toBe('RunrecordError')
    }
  }
})
