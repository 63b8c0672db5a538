import { expect, test } from 'vitest'
import { blankLlmCall, blankRecord, blankToolCall } from '../../src/record/blank.js'
import { recordSchema } from '../../src/record/schema.js'
import { itemsOf } from '../../src/store/items.js'
import { configSchema, itemSchema, resultSchema, sourceSchema } from '../../src/store/schema.js'
import { validationError } from '../../src/store/shape.js'
import { reshape } from '../faults/damage.js'
import { seeded } from '../support/random.js'

const SCHEMAS = {
  config: configSchema,
  result: resultSchema,
  item: itemSchema,
  source: sourceSchema,
  record: recordSchema,
}
const shapesOf = (schemas) => Object.fromEntries(Object.entries(schemas).map(([name, one]) => [name, shapeOf(one)]))

function shapeOf({ def }) {
  const inner = def.innerType ?? def.element ?? def.valueType
  const shape = inner && shapeOf(inner)
  if (def.type === 'nullable' && typeof shape === 'string') return `${shape}?`
  if (['nullable', 'optional', 'array', 'record'].includes(def.type)) return { [`$${def.type}`]: shape }
  if (def.type === 'object') return shapesOf(def.shape)
  if (def.type === 'union') return { $union: shapesOf(def.options) }
  if (def.type === 'enum' || def.type === 'literal') return `=${Object.values(def.entries ?? def.values).join('|')}`
  expect(['string', 'number', 'boolean', 'unknown']).toContain(def.type)
  return def.type
}

test('shapes.json follows the schemas', async () => {
  await expect(`${JSON.stringify(shapesOf(SCHEMAS), null, 2)}\n`).toMatchFileSnapshot('../../src/store/shapes.json')
})

const record = blankRecord({
  tags: ['t'],
  sources: { a: 'b' },
  error: { name: 'E', message: 'm', stack: 's' },
  llm_calls: [blankLlmCall({ response_blocks: [{ type: 'tool_call', call_id: 'c', name: 'n', arguments_raw: '' }] })],
  tool_calls: [blankToolCall({ name: 'n' })],
})

test.for([
  ['record', record],
  ['item', itemsOf(record, null)[0]],
])('a %s fits just when its schema says so', ([kind, sound]) => {
  const random = seeded(1)
  for (let round = 0; round < 1000; round++) {
    const value = JSON.parse(JSON.stringify(reshape(sound, random, false)))
    const fits = validationError(kind, value) === undefined
    if (fits !== SCHEMAS[kind].safeParse(value).success) expect.fail(`${fits} for ${JSON.stringify(value)}`)
  }
})

test('the wrong field is named, and one that is absent reads as null if it may be', () => {
  const { goal, ...older } = structuredClone(record)
  expect([validationError('record', older), older.goal]).toEqual([undefined, null])
  expect(validationError('record', { ...record, tags: ['t', 1] })).toBe('tags[1] is missing or of the wrong type')
})
