import { expect, test } from 'vitest'
import { offeredTools } from '../../src/wire/tool-definitions.js'

const schema = { type: 'object' }
const tool = { name: 'f', description: 'd' }

test.for([
  [
    { ...tool, input_schema: schema },
    { type: 'web_search_20250305', name: 'web_search' },
  ],
  [{ type: 'function', function: { ...tool, parameters: schema } }],
  [
    { type: 'function', ...tool, parameters: schema },
    { type: 'mcp', server_label: 's' },
  ],
  [{ type: 'namespace', name: 'n', tools: [{ type: 'function', ...tool, parameters: schema }] }],
  [{ functionDeclarations: [{ ...tool, parametersJsonSchema: schema }] }, { googleSearch: {} }],
  [{ toolSpec: { ...tool, inputSchema: { json: schema } } }, { cachePoint: {} }, null],
])('finds the client tool in %j', (tools) => {
  expect(offeredTools(tools)).toEqual([{ ...tool, schema }])
})

test('free-text and provider-defined tools have no schema', () => {
  const tools = [
    { type: 'custom', custom: { name: 'sql' } },
    { type: 'bash_20250124', name: 'bash' },
    { type: 'apply_patch' },
  ]
  expect(offeredTools(tools)).toEqual(
    ['sql', 'bash', 'apply_patch'].map((name) => ({ name, description: null, schema: null })),
  )
})

test("Gemini's dialect becomes JSON Schema", () => {
  const properties = {
    type: { type: 'STRING', enum: ['OPEN'], nullable: true },
    line_ids: { type: 'ARRAY', min_items: '1', items: { type: 'INTEGER', enum: ['1'] } },
  }
  const [found] = offeredTools({ function_declarations: [{ name: 'f', parameters: { type: 'OBJECT', properties } }] })
  expect(found.schema).toEqual({
    type: 'object',
    properties: {
      type: { type: ['string', 'null'], enum: ['OPEN', null] },
      line_ids: { type: 'array', minItems: 1, items: { type: 'integer', enum: [1] } },
    },
  })
})
