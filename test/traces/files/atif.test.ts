import { expect, test } from 'vitest'
import { readTrace } from '../../../src/traces/read.js'
import { namesOf, saveAll } from '../samples.js'

const step = (name, result = {}, more = {}) => ({
  source: 'agent',
  message: `Ran ${name}`,
  tool_calls: [{ tool_call_id: 'c', function_name: name, arguments: {} }],
  observation: { results: [{ source_call_id: 'c', content: name, ...result }] },
  metrics: { prompt_tokens: 1000, cached_tokens: 400, completion_tokens: 10 },
  ...more,
})
const trajectory = (steps, more = {}) => ({
  schema_version: 'ATIF-v1.7',
  agent: { name: 'bot', version: '1', model_name: 'gpt-4o' },
  steps: [{ source: 'user', message: [{ type: 'text', text: 'Go' }] }, ...steps],
  ...more,
})
const delegate = (ref) => step('delegate', { subagent_trajectory_ref: [ref] })

test("the user's prices apply, and a step of several calls is a gap", async () => {
  const prices = { 'gpt-4o': { input: 1, output: 100 } }
  const read = (more) => readTrace(saveAll({ 'a.json': trajectory([step('ls', {}, more)]) }), { prices })
  expect((await read()).cost_usd).toBe(0.002)
  expect((await read({ llm_call_count: 3 })).gaps).toHaveLength(1)
})

test('sub-agents and a continuation are followed, and copied steps count once', async () => {
  const record = await readTrace(
    saveAll({
      'a.json': trajectory([delegate({ trajectory_id: 'in' }), delegate({ trajectory_path: 'sub.json' })], {
        subagent_trajectories: [trajectory([step('inner')], { trajectory_id: 'in' })],
        continued_trajectory_ref: 'b.json',
      }),
      'sub.json': trajectory([step('outer')]),
      'b.json': trajectory([step('delegate', {}, { is_copied_context: true }), step('last')]),
    }),
  )
  expect(namesOf(record)).toEqual(['delegate', 'inner', 'delegate', 'outer', 'last'])
  expect(record.tool_calls.map((call) => call.result_raw)).toEqual(namesOf(record))
  expect(record).toMatchObject({
    gaps: [],
    input: 'Go',
    final_message: 'Ran last',
    threads: [{ id: 'in' }, { id: 'sub.json' }],
  })
  expect(record.cost_usd).toBeCloseTo((5 * (600 * 2.5 + 400 * 1.25 + 10 * 10)) / 1e6, 9)
})

test.each([
  trajectory([delegate({ trajectory_path: 'missing.json' })]),
  trajectory([delegate({ trajectory_path: '../outside.json' })]),
  trajectory([step('a')], { continued_trajectory_ref: 'missing.json' }),
  trajectory([step('a', { source_call_id: null }, { tool_calls: null })]),
])('what a trajectory does not show is a gap %#', async (content) => {
  const record = await readTrace(saveAll({ 'in/a.json': content, 'outside.json': trajectory([step('secret')]) }))
  expect(record.gaps).toHaveLength(1)
  expect(namesOf(record)).not.toContain('secret')
})

test.each([
  [trajectory([], { schema_version: 'ATIF-v2.0' }), /a\.json:1: its schema_version is "ATIF-v2\.0"/],
  [trajectory([{ source: 'assistant' }]), /a\.json:1: step 2 needs a "source"/],
])('a trajectory that would be misread is refused %#', async (content, message) => {
  await expect(readTrace(saveAll({ 'a.json': content }))).rejects.toThrow(message)
})

test('a step that called no model adds its tool calls alone', async () => {
  const dispatch = {
    source: 'agent',
    llm_call_count: 0,
    tool_calls: [{ tool_call_id: 'c', function_name: 'rm', arguments: {} }],
    observation: { results: [{ source_call_id: 'c', content: 'ok' }] },
  }
  const steps = [dispatch, { source: 'agent', message: 'Done' }]
  expect(await readTrace(saveAll({ 'a.json': { schema_version: 'ATIF-v1.7', steps } }))).toMatchObject({
    llm_calls: [{ text: 'Done' }],
    tool_calls: [{ name: 'rm', result_raw: 'ok', llm_call: null }],
  })
})
