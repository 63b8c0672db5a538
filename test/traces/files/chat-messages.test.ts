import Anthropic from '@anthropic-ai/sdk'
import { expect, test } from 'vitest'
import { scriptedProvider } from '../../../src/testing.js'
import { readTrace, readTraces } from '../../../src/traces/read.js'
import { jsonl, namesOf, save } from '../samples.js'

const user = (content) => ({ role: 'user', content })
const says = (content) => ({ role: 'assistant', content })
const asks = (id, name) => ({
  role: 'assistant',
  content: null,
  tool_calls: [{ id, type: 'function', function: { name, arguments: '{}' } }],
})
const chat = [
  user('Hi'),
  asks('a', 'find'),
  { role: 'tool', tool_call_id: 'a', content: 'x' },
  says('Found'),
  user('Bye'),
  says('Bye'),
]
const read = (value) => readTrace(save(JSON.stringify(value)))

test.each([JSON.stringify(chat), JSON.stringify({ log: chat }, null, 2), jsonl(chat)])(
  'one conversation %#',
  async (text) => {
    expect((await readTrace(save(text))).turns).toMatchObject([
      { input: 'Hi', output: 'Found', llm_calls: [0, 1], tool_calls: [0] },
      { input: 'Bye', output: 'Bye', llm_calls: [2], tool_calls: [] },
    ])
  },
)

test.each([jsonl([chat, chat]), jsonl([{ messages: chat }, { messages: chat }]), JSON.stringify([chat, chat])])(
  'two conversations %#',
  async (text) => {
    expect((await readTraces(save(text))).map((record) => record.case_id)).toEqual(['trace/1', 'trace/2'])
  },
)

test("a history that Anthropic's SDK made is read", async () => {
  const provider = await scriptedProvider([
    { reasoning: 'Hm', toolCalls: [{ name: 'find', arguments: { q: 1 } }] },
    'None',
  ])
  const client = new Anthropic({ baseURL: provider.url, apiKey: 'dummy' })
  const messages = [user('Find it')]
  const ask = () => client.messages.create({ model: 'claude-haiku-4-5', max_tokens: 9, messages })
  const { content } = await ask()
  messages.push(
    says(content),
    user([{ type: 'tool_result', tool_use_id: content.at(-1).id, content: 'Down', is_error: true }]),
  )
  messages.push(await ask())
  await provider.close()
  const record = await read({ system: 'Be brief', messages })
  expect(record).toMatchObject({
    final_message: 'None',
    turns: [{ input: 'Find it' }],
    llm_calls: [{ system: 'Be brief' }, { cost_usd: expect.any(Number) }],
  })
  expect(record.tool_calls).toMatchObject([
    { name: 'find', arguments_parsed: { q: 1 }, error: 'Down', result_seen_by: 1 },
  ])
})

test('hosted tools, Responses items, old function calls and a reply beside the request are calls', async () => {
  const search = [
    { type: 'server_tool_use', id: 's', name: 'web_search', input: { query: 'q' } },
    { type: 'web_search_tool_result', tool_use_id: 's', content: [] },
  ]
  const record = await read({
    messages: [
      user('Go'),
      says(search),
      { type: 'function_call', call_id: 'a', name: 'item', arguments: '{}' },
      { type: 'function_call_output', call_id: 'a', output: '1' },
      { role: 'assistant', function_call: { name: 'old', arguments: '{}' } },
      { role: 'function', name: 'old', content: '2' },
    ],
    response: { choices: [{ message: asks('b', 'beside') }] },
  })
  expect(namesOf(record)).toEqual(['web_search', 'item', 'old', 'beside'])
  expect(record.tool_calls).toMatchObject([
    { answered_by: 'provider', completed: true },
    { result_raw: '1' },
    { result_raw: '2' },
    { completed: false },
  ])
  expect(record.gaps).toHaveLength(1)
})

test('a long number keeps its digits', async () => {
  const text =
    '[{"role":"assistant","content":[{"type":"tool_use","id":"a","name":"f","input":{"id":9007199254740993}}]}]'
  expect((await readTrace(save(text))).tool_calls[0].arguments_raw).toBe('{"id":9007199254740993}')
})

test('a result whose call was trimmed away is a gap', async () => {
  expect((await read(chat.slice(2))).gaps).toMatchObject([{ detail: expect.stringContaining('(a)') }])
})

test('lists of one conversation are joined, whether they repeat the history or not', async () => {
  for (const rest of [chat, chat.slice(4)]) {
    const record = await readTrace(
      save(jsonl([chat.slice(0, 4), rest].map((messages) => ({ conversation_id: 'c', messages })))),
    )
    expect(record).toMatchObject({
      case_id: 'c',
      tool_calls: [{}],
      turns: [{ input: 'Hi' }, { input: 'Bye', llm_calls: [2] }],
    })
  }
})

test.each([
  [[{ role: 'user', parts: [{ text: 'Hi' }] }], /message 1 has "parts"/],
  [[user('Hi'), says([{ type: 'tool-call', toolName: 'rm' }])], /message 2 has content of the type "tool-call"/],
  [[user('Hi'), says([{ toolUse: { name: 'rm' } }])], /toolUse/],
  [[user('Hi'), { ...says(''), toolInvocations: [{ toolName: 'rm' }] }], /toolInvocations/],
  [[user('Hi'), { role: 'Assistant', content: 'a' }], /has the role "Assistant"/],
  [[user('Hi'), { role: 'assistant', message: { content: [] } }], /has no content/],
  [[{ from: 'human', value: 'Hi' }], /holds no trace that can be read/],
  [
    [
      { type: 'system', subtype: 'init' },
      { type: 'tool_call', subtype: 'started' },
    ],
    /looks like the stream of Cursor/,
  ],
  [[{ parentUuid: null, type: 'user', message: { role: 'user', parts: [] } }], /looks like a Qwen Code session/],
  [[{ id: 't', projectId: 'p', timestamp: 'now', input: chat }], /Langfuse traces without their observations/],
])('a neighbouring format is refused by name %#', async (value, message) => {
  await expect(read(value)).rejects.toThrow(message)
  await expect(read(value)).rejects.toThrow('trace.jsonl')
})

const item = { type: 'function_call', call_id: 'a', name: 'rm', arguments: '{}' }
const history = [user('Hi'), says('Hello'), user('Go')]

test.each([
  { input: history, output: [item] },
  { input: history, output: [item, { type: 'message', ...says('Done') }] },
  { messages: history, response: { output: [item] } },
  { prompt: history, completion: [asks('a', 'rm')] },
  { messages: history, output: asks('a', 'rm') },
  { messages: [...history, { ...says(''), additional_kwargs: { function_call: { name: 'rm', arguments: '{}' } } }] },
])('the last reply is not lost %#', async (value) => {
  expect(await read(value)).toMatchObject({ llm_calls: [{}, {}], tool_calls: [{ name: 'rm', llm_call: 1 }] })
})

test('Responses items, one a line, are read from the first', async () => {
  const lines = [{ type: 'message', ...user('Go') }, item, { type: 'function_call_output', call_id: 'a', output: '1' }]
  expect(await readTrace(save(jsonl([...lines, says('Done')])))).toMatchObject({
    input: 'Go',
    tool_calls: [{ name: 'rm', result_raw: '1' }],
    gaps: [],
  })
})

test.each([
  [[user('Go'), says('<tool_call>{"name":"rm"}</tool_call>')]],
  [{ history: [user('Go'), { ...says('rm a'), action: 'rm a' }] }],
  [{ trajectory_format: 'mini-swe-agent-1', messages: [user('Go'), says('rm a')] }],
])('calls in the text of a reply are a gap %#', async (value) => {
  expect((await read(value)).gaps).toMatchObject([{ detail: expect.stringContaining('into the text') }])
})

test.each([
  [[says('Go'), { ...asks('a', 'rm'), role: 'user' }], /"user" and tool calls/],
  [[user('Go'), { role: 'planner', content: [{ type: 'tool_use', name: 'rm' }] }], /"planner" and tool calls/],
  [[user('Go'), { role: 'assistant.', content: 'Hi' }], /has the role "assistant."/],
  [{ data: [{ object: 'thread.message', ...says([{ type: 'text', text: { value: 'Hi' } }]) }] }, /Assistants API/],
])('messages whose calls would be missed are refused %#', async (value, message) => {
  await expect(read(value)).rejects.toThrow(message)
})
