// Scrubs our own documents by their schemas. Field names, fixed words, counts, times and hashes are the structure,
// which no pattern touches. Whatever a schema leaves open, or does not name, is the user's.
import { z } from 'zod'
import { isObject } from '../../src/json/raw.js'
import { type RunRecord, recordSchema } from '../../src/record/schema.js'
import { caseFolder } from '../../src/store/folders.js'
import { TEST_GRADER } from '../../src/store/verdicts.js'
import { scrubBytes, scrubPath } from './files.js'
import type { Scrubber } from './scrubber.js'

const HASH_FIELD = /(?:^|_)(?:sha|sha256|hash)$|^(?:prompt|dataset)_version$|^sources$/
const TIME = /^\d{4}-\d\d-\d\dT[\d:.]+Z$/

function scrubString(text: string, field: string, scrubber: Scrubber): string {
  if (text === TEST_GRADER || (field.endsWith('_at') && TIME.test(text))) return text
  if (HASH_FIELD.test(field) && /^(?:[0-9a-f]{40}|[0-9a-f]{64})$/.test(text)) return text
  if (field === 'stored') return scrubPath(text, scrubber)
  const clean = scrubber.text(text)
  if (clean !== text && (field === 'case_id' || field === 'item_id')) {
    // Messages name a case's folder, which spells its id in a way that no pattern expects.
    const kept = caseFolder(clean).split('/')
    for (const name of caseFolder(text).split('/'))
      if (name.includes('~') && !kept.includes(name)) scrubber.learn(name, 'folder')
  }
  return clean
}

function scrubOpen(value: unknown, scrubber: Scrubber): unknown {
  if (typeof value === 'string') return scrubber.text(value)
  if (value === null || value === undefined) return value
  const buffers: Buffer[] = []
  // The bytes of a stored Buffer are scrubbed apart, where no pattern can break their base64.
  const json = JSON.stringify([value], (_, inner: unknown) => {
    if (!isObject(inner) || inner.$type !== 'binary' || typeof inner.base64 !== 'string') return inner
    const clean = scrubBytes(Buffer.from(inner.base64, 'base64'), scrubber)
    if (!clean) scrubber.leaveOut('binary values in records')
    buffers.push(clean ?? Buffer.alloc(0))
    return { ...inner, base64: '' }
  })
  const restore = (key: string, inner: unknown): unknown =>
    key === 'base64' && inner === '' ? (buffers.shift()?.toString('base64') ?? '') : inner
  return JSON.parse(scrubber.text(json), buffers.length > 0 ? restore : undefined)[0]
}

/** A value of one of our schemas, scrubbed so that it still fits the schema. */
export function scrubValue<Value>(root: Value, rootSchema: z.ZodType, scrubber: Scrubber): Value {
  // Every request of a record repeats the messages before it, as the same objects.
  const seen = new Map<unknown, unknown>()
  const mapFields = (value: object, change: (key: string, inner: unknown) => [string, unknown]): object =>
    Object.fromEntries(Object.entries(value).map(([key, inner]) => change(key, inner)))
  const named = (key: string, inner: unknown): [string, unknown] =>
    Object.entries(scrubOpen(Object.fromEntries([[key, inner ?? null]]), scrubber) as object)[0] as [string, unknown]

  function walk(value: unknown, schema: z.core.$ZodType, field: string): unknown {
    if (value === null || value === undefined) return value
    if (schema instanceof z.ZodNullable || schema instanceof z.ZodOptional || schema instanceof z.ZodDefault)
      return walk(value, schema.unwrap(), field)
    if (schema instanceof z.ZodString && typeof value === 'string') return scrubString(value, field, scrubber)
    if (schema instanceof z.ZodNumber && typeof value === 'number') return value
    if (typeof value === 'boolean') return value
    if ((schema instanceof z.ZodEnum || schema instanceof z.ZodLiteral) && schema.safeParse(value).success) return value
    if (schema instanceof z.ZodArray && Array.isArray(value)) {
      const isFlagList = field.endsWith('args') && value.every((one) => typeof one === 'string')
      return isFlagList ? scrubOpen(value, scrubber) : value.map((one) => walk(one, schema.element, field))
    }
    if (schema instanceof z.ZodUnion) {
      const option = schema.options.find((one) => z.safeParse(one, value).success)
      if (option) return walk(value, option, field)
    }
    if (schema instanceof z.ZodObject && isObject(value)) {
      return mapFields(value, (key, inner) =>
        Object.hasOwn(schema.shape, key) ? [key, walk(inner, schema.shape[key], key)] : named(key, inner),
      )
    }
    if (schema instanceof z.ZodRecord && isObject(value) && !(schema.valueType instanceof z.ZodUnknown))
      return mapFields(value, (key, inner) => [scrubString(key, '', scrubber), walk(inner, schema.valueType, field)])
    if (!seen.has(value)) seen.set(value, scrubOpen(value, scrubber))
    return seen.get(value)
  }
  return walk(root, rootSchema, '') as Value
}

/** A record, scrubbed. */
export function scrubRecord(record: RunRecord, scrubber: Scrubber): RunRecord {
  return scrubValue(record, recordSchema, scrubber)
}
