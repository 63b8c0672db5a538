import { describe, expect, test } from 'vitest'
import { z } from 'zod'
import * as mini from 'zod/mini'
import { z as z3 } from 'zod/v3'
import { load, refusal, rows } from './scratch.js'

const cell = (text, type, delimiter = ',') =>
  rows('a.csv', `id${delimiter}v\na${delimiter}"${text.replaceAll('"', '""')}"\n`, z.object({ v: type }))[0].v

describe.each([
  ['zod', z],
  ['zod/mini', mini],
  ['zod 3', z3],
])('with %s', (_, s) => {
  const schema = s.object({
    orderId: s.string(),
    amount: s.number(),
    urgent: s.coerce.boolean(),
    sizes: s.array(s.number()),
    args: s.object({ a: s.number() }),
    limit: s.optional(s.number()),
    score: s.nullable(s.number()),
    note: s.string(),
  })

  test('cells take the types that the schema wants', () => {
    const csv = 'Order ID,AMOUNT,urgent,sizes,args,limit,score,note\n00123,00123,FALSE,1; 2,"{""a"":1}",,,\n'
    expect(rows('a.csv', csv, schema)).toEqual([
      { orderId: '00123', amount: 123, urgent: false, sizes: [1, 2], args: { a: 1 }, score: null, note: '' },
    ])
  })

  test('an empty cell is never zero', () => {
    expect(refusal(() => load('a.csv', 'id,v\na,\n', s.object({ v: s.coerce.number() })))).toContain(
      'v: the cell is empty',
    )
  })
})

test.each([
  ['1.234', 1.234],
  ['1,5', 1.5],
  ['0,125', 0.125],
  ['1.234,5', 1234.5],
  ['1,234.5', 1234.5],
  ['1,234,567', 1234567],
  ['1\u202f234,5', 1234.5],
  ["1'234", 1234],
  ['−3', -3],
  [' 1E3 ', 1000],
])('reads the number %s', (text, value) => expect(cell(text, z.number())).toBe(value))

test.each([
  ['1,234', ',', 'is ambiguous'],
  ['1.234', ';', 'is ambiguous'],
  ['1,23,4', ',', 'is not a number'],
  ['$5', ',', 'is not a number'],
  ['5%', ',', 'is not a number'],
  ['0x10', ',', 'is not a number'],
  ['9007199254740993', ',', 'is too big'],
])('refuses the number %s', (text, delimiter, message) => {
  expect(refusal(() => cell(text, z.number(), delimiter))).toContain(`a.csv:2: v: "${text}" ${message}`)
})

test('other types', () => {
  expect(cell('false', z.coerce.boolean())).toBe(false)
  expect(cell('9007199254740993', z.bigint())).toBe(9007199254740993n)
  expect(cell('2', z.literal([1, 2]))).toBe(2)
  expect(cell('true', z.union([z.number(), z.boolean()]))).toBe(true)
  expect(cell('007', z.union([z.number(), z.string()]))).toBe('007')
  expect(cell('', z.string().default('x'))).toBe('x')
  expect(cell('', z.array(z.string()))).toEqual([])
  expect(refusal(() => cell('1,234', z.array(z.number())))).toContain('one number or several')
})

test('the message is about the value as the schema wants it', () => {
  expect(refusal(() => cell('3', z.number().min(5)))).toContain('>=5')
  expect(refusal(() => cell('12', z.string().min(5)))).toContain('>=5 characters')
})

test('unquoted YAML follows the schema, and JSON keeps its own types', () => {
  const schema = z.object({ a: z.string(), b: z.number(), c: z.coerce.boolean(), d: z.bigint() })
  expect(rows('a.yaml', '- {a: 1.10, b: 00123, c: no, d: 9007199254740993}', schema)).toEqual([
    { a: '1.10', b: 123, c: false, d: 9007199254740993n },
  ])
  const number = z.object({ n: z.number() })
  expect(refusal(() => load('a.json', '[{\n"n": "1"}]', number))).toContain('a.json:2: n: Invalid input')
  expect(refusal(() => load('a.jsonl', '{"n": 9007199254740993}', number))).toContain('is too big')
})

test('a missing column names the nearest', () => {
  expect(refusal(() => load('a.csv', 'id,amuont\na,1\n', z.object({ amount: z.number() })))).toMatchInlineSnapshot(
    `"a.csv:2: amount: missing. The row has id, amuont. Did you mean "amuont"?"`,
  )
})

test('takes any synchronous Standard Schema', () => {
  const standard = (validate) => ({ '~standard': { validate } })
  const doubled = standard(({ n }) =>
    typeof n === 'number' ? { value: { n: n * 2 } } : { issues: [{ message: 'no', path: [{ key: 'n' }] }] },
  )
  expect(rows('a.csv', 'n\n21\n', doubled)).toEqual([{ n: 42 }])
  expect(
    refusal(() =>
      load(
        'a.csv',
        'n\n1\n',
        standard(async (value) => ({ value })),
      ),
    ),
  ).toContain('asynchronous')
  expect(refusal(() => load('a.csv', 'n\n1\n', {}))).toContain('must be a zod schema')
})
