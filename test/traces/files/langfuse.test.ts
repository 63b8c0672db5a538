import { dirname } from 'node:path'
import { expect, test } from 'vitest'
import { readTrace } from '../../../src/traces/read.js'
import { readTraceFiles, traceFilesAt } from '../../../src/traces/read-paths.js'
import { jsonl, save, saveAll } from '../samples.js'

const at = (second) => new Date(1e12 + second * 1000).toISOString()
const generation = (output, more = {}, second = 0) => ({
  id: `g${second}`,
  traceId: 't',
  type: 'GENERATION',
  startTime: at(second),
  endTime: at(second + 1),
  model: 'gpt-4o',
  input: [{ role: 'user', content: `Ask ${second}` }],
  output,
  ...more,
})
const read = (...observations) => readTrace(save(JSON.stringify({ trace: { id: 't' }, observations })))
const call = { id: 'c', type: 'function', function: { name: 'find', arguments: '{"q":1}' } }

test.each(
  Object.entries({
    OpenAI: { role: 'assistant', tool_calls: [call] },
    'a whole completion, encoded twice': JSON.stringify(
      JSON.stringify({ choices: [{ message: { tool_calls: [call] } }] }),
    ),
    Anthropic: [{ type: 'tool_use', id: 'c', name: 'find', input: { q: 1 } }],
    Gemini: { content: { role: 'model', parts: [{ function_call: { name: 'find', args: { q: 1 } } }] } },
    'the AI SDK': '[{"toolCallId":"c","toolName":"find","input":"{\\"q\\":1}"}]',
    LangChain: { lc: 1, kwargs: { content: '', tool_calls: [{ id: 'c', name: 'find', args: { q: 1 } }] } },
    'the GenAI conventions': [
      { role: 'assistant', parts: [{ type: 'tool_call', id: 'c', name: 'find', arguments: { q: 1 } }] },
    ],
  }),
)('a call in the shape of %s counts once, with or without its TOOL', async (_, output) => {
  const tool = {
    id: 'x',
    traceId: 't',
    type: 'TOOL',
    name: 'find',
    startTime: at(2),
    endTime: at(3),
    input: { q: 1 },
    output: 'it',
  }
  const asked = { name: 'find', arguments_parsed: { q: 1 }, llm_call: 0 }
  expect((await read(generation(output))).tool_calls).toMatchObject([asked])
  expect((await read(tool, generation(output))).tool_calls).toMatchObject([{ ...asked, result_raw: 'it' }])
})

test('an output in an unknown shape is no evidence that no tool was called', async () => {
  expect((await read(generation({ actions: ['rm'] }))).evidence).not.toContain('tool_calls')
})

test.each([
  { input: 60, input_cache_read: 40, output: 5, output_reasoning: 15, total: 120 },
  { input: 100, 'prompt_details.cache_read': 40, output: 20, total: 120 },
])('tokens count once, and a cost of zero is no price %#', async (usageDetails) => {
  const { llm_calls } = await read(generation('Hi', { usageDetails, costDetails: {}, totalCost: 0 }))
  expect(llm_calls).toMatchObject([
    { input_tokens: 60, cache_read_input_tokens: 40, output_tokens: 20, cost_usd: expect.closeTo(0.0004, 9) },
  ])
})

test('the API and an export of observations are read', async () => {
  const { traceId, startTime, endTime, ...rest } = generation('Hi')
  const row = { ...rest, trace_id: traceId, start_time: startTime, end_time: endTime }
  for (const value of [{ id: 't', observations: [generation('Hi')] }, { data: [generation('Hi')] }, row])
    expect(await readTrace(save(jsonl([value])))).toMatchObject({
      source: 'langfuse',
      input: 'Ask 0',
      final_message: 'Hi',
    })
})

test('the traces of a session are the turns of one record, in the order of time', async () => {
  const trace = (id, second, output) => ({
    trace: { id, sessionId: 's' },
    observations: [generation(output, { totalCost: 1 }, second)],
  })
  const file = saveAll({
    'a.json': trace('late', 9, { content: 'Bye', tool_calls: [call] }),
    'b.json': trace('early', 0, { content: 'Hi', tool_calls: [call] }),
  })
  const [{ record }, ...others] = await readTraceFiles(traceFilesAt([dirname(file)]))
  expect(others).toEqual([])
  expect(record).toMatchObject({
    case_id: 's',
    input: 'Ask 0',
    final_message: 'Bye',
    cost_usd: 2,
    wall_clock_ms: 10_000,
  })
  expect(record.tool_calls.map((one) => one.llm_call)).toEqual([0, 1])
  expect(record.turns).toMatchObject([
    { input: 'Ask 0', output: 'Hi', llm_calls: [0], tool_calls: [0] },
    { input: 'Ask 9', started_at_ms: 9000, llm_calls: [1], tool_calls: [1] },
  ])
})

test.each([
  '',
  '<truncated due to size exceeding limit>',
  '{"role":"assistant","tool_calls":[{"id":"c","fu',
  "ChatCompletionMessage(content=None, tool_calls=[Call(id='c')])",
])('the output %j is no evidence that no tool was called', async (output) => {
  const record = await read(generation(output))
  expect(record.evidence).not.toContain('tool_calls')
  expect(record.final_message).toBeNull()
})

test.each([
  [
    { type: 'function_call', call_id: 'c', ...call.function },
    { type: 'function_call_output', call_id: 'c', output: 'it' },
  ],
  [
    { role: 'assistant', content: '', additional_kwargs: { function_call: call.function } },
    { role: 'function', content: 'it' },
  ],
])('a result that only the next request holds is found %#', async (asked, result) => {
  const record = await read(
    generation(asked),
    generation({ text: 'Done', toolCalls: [] }, { input: [asked, result] }, 2),
  )
  expect(record).toMatchObject({
    final_message: 'Done',
    tool_calls: [{ name: 'find', result_raw: 'it', result_seen_by: 1 }],
  })
})

test.each([{ type: 'generation' }, { startTime: null }])('an observation with %j is not skipped', async (damage) => {
  const rows = [generation({ tool_calls: [call] }, damage), generation('Done', {}, 2)]
  for (const value of [rows, { data: rows }, { id: 't', observations: rows }])
    await expect(readTrace(save(JSON.stringify(value)))).rejects.toThrow(/trace.jsonl:1: the observation "g0" needs/)
})

const go = { role: 'user', content: 'Go' }
const offered = { role: 'tool', content: { type: 'function', function: { name: 'find', parameters: {} } } }

test.each(
  Object.entries({
    "LangChain, under its tool's name": [
      { role: 'assistant', tool_calls: [call] },
      { role: 'find', content: { n: 1 } },
      offered,
    ],
    Gemini: [
      { role: 'model', parts: [{ function_call: { name: 'find' } }] },
      { role: 'user', parts: [{ function_response: { name: 'find', response: { n: 1 } } }] },
    ],
  }),
)('a result in a request of %s answers its call, and is no turn', async (_, later) => {
  const record = await read(
    generation({ tool_calls: [call] }, { input: [go] }),
    generation('Done', { input: [go, ...later] }, 2),
  )
  expect(record).toMatchObject({ turns: [{ input: 'Go' }], tool_calls: [{ name: 'find', result_raw: { n: 1 } }] })
})

test.each(
  Object.entries({
    Koog: [{ role: 'assistant', content: [call] }],
    'Semantic Kernel': { 'gen_ai.event.content': JSON.stringify({ message: { content: '', tool_calls: [call] } }) },
    "LangChain's invalid calls": { content: '', tool_calls: [], invalid_tool_calls: [{ name: 'find', args: '{' }] },
    "Anthropic's own tools": [
      { type: 'server_tool_use', id: 's', name: 'find', input: {} },
      { type: 'text', text: '' },
    ],
  }),
)('a call is found in a reply of %s', async (_, output) => {
  expect((await read(generation(output))).tool_calls).toMatchObject([{ name: 'find' }])
})

test('a call that is only written into a reply is a gap', async () => {
  const record = await read(generation('Thought: look it up\nAction: find\nAction Input: {"q": 1}'))
  expect(record.gaps).toMatchObject([{ detail: expect.stringContaining('into the text') }])
})

test('tools that start together are in the order in which they were asked for', async () => {
  const names = ['hello', 'bye']
  const tools = names.map((name) => ({ id: name, type: 'TOOL', name, startTime: at(2), endTime: at(3) }))
  const tool_calls = names.map((name) => ({ id: `call-${name}`, function: { name, arguments: '{}' } }))
  const record = await read(generation({ tool_calls }), ...tools.toReversed())
  expect(record.tool_calls.map(({ name }) => name)).toEqual(names)
})
