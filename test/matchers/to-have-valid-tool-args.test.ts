import { expect, test } from 'vitest'

import { call, llm, record, using } from './records.js'

const { is, says } = using('toHaveValidToolArgs')
const tools = [
  {
    name: 't',
    input_schema: {
      type: 'object',
      properties: { n: { type: 'integer' }, constructor: { type: 'string' } },
      required: ['n'],
      additionalProperties: false,
    },
  },
]
const sent = (name, text) => record([call(name, text)], { llm_calls: [llm({ tools })] })

test('validates against the schema as sent', () => {
  expect(is(sent('t', '{"n":1}'))).toBe(true)
  expect(is(sent('t', '{"n":"1"}'))).toBe(false)
  expect(is(sent('t', ''))).toBe(false)
  expect(is(sent('t', '{"n":'))).toBe(false)
  expect(is(sent('u', '{}'))).toBe(false)
  expect(is(record(['t']))).toBe(null)
})

test('says what happened instead', () => {
  expect(says(sent('t', '{"n":"1"}'))).toMatchInlineSnapshot(`
    "Expected the agent to call only offered tools with valid arguments, but call 1 (t) breaks its schema at /n: Instance type "string" is invalid. Expected "integer".

    Tool calls, in order:
      #  tool  argument  raw  parsed  received
      1  t     n         "1"  "1"     (not observed)"
  `)
  expect(says(sent('t', '{"n":1,"x":1}'))).toMatchInlineSnapshot(`
    "Expected the agent to call only offered tools with valid arguments, but call 1 (t) breaks its schema at /x: It is not allowed.

    Tool calls, in order:
      #  tool  argument  raw  parsed  received
      1  t     n         1    1       (not observed)
               x         1    1       (not observed)"
  `)
})
