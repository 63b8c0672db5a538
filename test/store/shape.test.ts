import { expect, test } from 'vitest'
import { blankLlmCall, blankRecord, blankToolCall } from '../../src/record/blank.js'
import { recordSchema } from '../../src/record/schema.js'
import { itemsOf } from '../../src/store/items.js'
import { itemSchema } from '../../src/store/schema.js'
import { validationError } from '../../src/store/shape.js'
import { reshape } from '../faults/damage.js'
import { seeded } from '../support/random.js'

const SCHEMAS = { item: itemSchema, record: recordSchema }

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

test('a field that is absent deep inside reads as null too', () => {
  const older = structuredClone(record)
  delete older.llm_calls[0].response_blocks[0].call_id
  delete older.tool_calls[0].result_sent
  expect([validationError('record', older), older]).toEqual([
    undefined,
    {
      ...record,
      llm_calls: [{ ...record.llm_calls[0], response_blocks: [expect.objectContaining({ call_id: null })] }],
    },
  ])
})

test('a key named __proto__ is kept', () => {
  const read = JSON.parse(JSON.stringify(record).replace('"sources":{"a"', '"sources":{"__proto__"'))
  expect([validationError('record', read), Object.keys(read.sources)]).toEqual([undefined, ['__proto__']])
})
