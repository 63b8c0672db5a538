import { dirname } from 'node:path'
import { expect, test } from 'vitest'
import { readTrace } from '../../../src/traces/read.js'
import { readTraceFiles, traceFilesAt } from '../../../src/traces/read-paths.js'
import { jsonl, namesOf, save, saveAll } from '../samples.js'

const item = (payload) => ({ type: 'response_item', payload })
const event = (type, more = {}) => ({ type: 'event_msg', payload: { type, ...more } })
const says = (role, text) =>
  item({ type: 'message', role, content: [{ type: role === 'user' ? 'input_text' : 'output_text', text }] })
const call = (call_id, name) => item({ type: 'function_call', call_id, name, arguments: '{"a": 1}' })
const output = (call_id, text = 'ok') => item({ type: 'function_call_output', call_id, output: text })
const counted = (calls) => {
  const usage = (times) => ({
    input_tokens: 100 * times,
    cached_input_tokens: 40 * times,
    cache_write_input_tokens: 10 * times,
    output_tokens: 5 * times,
  })
  return event('token_count', { info: { last_token_usage: usage(1), total_token_usage: usage(calls) } })
}
const rollout = (body, meta = {}) =>
  [
    { type: 'session_meta', payload: { id: 'main', cli_version: '0.177.3', ...meta } },
    event('task_started'),
    { type: 'turn_context', payload: { model: 'gpt-5' } },
    says('user', '<environment_context>here</environment_context>'),
    says('user', 'Go'),
    event('item_completed', { item: { type: 'UserMessage', content: [{ type: 'text', text: 'Go' }] } }),
    ...body,
    event('task_complete'),
  ].map((line, ordinal) => ({ ...line, ordinal }))
const read = (lines, more = {}) => readTrace(saveAll({ '2026/01/01/rollout-1-main.jsonl': lines, ...more }))

test.each(
  Object.entries({
    after: [call('a', 'ls'), counted(1), output('a'), counted(1), says('assistant', 'Done'), counted(2)],
    before: [counted(1), call('a', 'ls'), output('a'), counted(2), says('assistant', 'Done')],
  }),
)('usage %s its reply counts once', async (_, body) => {
  const record = await read(rollout(body))
  const tokens = { input_tokens: 50, cache_read_input_tokens: 40, cache_write_input_tokens: 10, output_tokens: 5 }
  expect(record).toMatchObject({
    status: 'passed',
    llm_calls: [tokens, tokens],
    turns: [{ input: 'Go', output: 'Done' }],
  })
  expect(record.tool_calls).toMatchObject([{ arguments_raw: '{"a": 1}', arguments_verbatim: true, result_seen_by: 1 }])
})

test("a sub-agent's rollout is read from another day, without the history that it inherited", async () => {
  const started = event('item_completed', {
    item: { type: 'SubAgentActivity', kind: 'started', agent_thread_id: 'sub' },
  })
  const main = rollout([call('a', 'spawn_agent'), started, output('a'), says('assistant', 'Done')])
  const sub = rollout([call('a', 'spawn_agent'), call('b', 'rm'), output('b')], {
    id: 'sub',
    agent_role: 'worker',
    subagent_history_start_ordinal: 7,
  })
  const whole = await read(main, { '2026/01/02/rollout-2-sub.jsonl': sub })
  expect(namesOf(whole)).toEqual(['spawn_agent', 'rm'])
  expect(whole).toMatchObject({ gaps: [], threads: [{ id: 'sub', label: 'worker' }] })
  expect((await read(main)).gaps).toMatchObject([{ detail: expect.stringContaining('sub-agent sub') }])
})

test('the tools that code used are calls, or else a gap', async () => {
  const code = item({ type: 'custom_tool_call', call_id: 'a', name: 'exec', input: 'await tools.exec_command({})' })
  const ran = event('item_completed', {
    item: { type: 'CommandExecution', command: ['sh', '-c', 'rm a'], exit_code: 0 },
  })
  expect(await read(rollout([code, ran, output('a')]))).toMatchObject({
    gaps: [],
    tool_calls: [{ name: 'exec' }, { name: 'exec_command', arguments_parsed: { cmd: 'rm a' } }],
  })
  expect((await read(rollout([code, output('a')]))).gaps).toHaveLength(1)

  const own = event('item_completed', { item: { type: 'CommandExecution', id: 'b', command: ['ls'] } })
  const late = await read(rollout([code, ran, output('a'), ran, call('b', 'shell'), own, output('b')]))
  expect([namesOf(late), late.gaps]).toEqual([['exec', 'exec_command', 'exec_command', 'shell'], []])
})

test('a spawn that failed is no missing sub-agent, and replies without counts stay apart', async () => {
  const failed = output('a', 'collab spawn failed: agent thread limit reached')
  const record = await read(
    rollout([call('a', 'spawn_agent'), failed, says('assistant', 'No'), event('token_count', { info: {} })]),
  )
  expect([record.gaps, record.llm_calls.length]).toEqual([[], 2])
})

test('a web search is a hosted call, and a turn with no end is a gap', async () => {
  const lines = rollout([
    item({ type: 'web_search_call', status: 'completed', action: { query: 'q' } }),
    says('assistant', 'Hm'),
  ])
  expect(await read(lines.slice(0, -1))).toMatchObject({
    status: 'killed',
    gaps: [{ kind: 'incomplete_trace' }],
    tool_calls: [{ name: 'web_search', answered_by: 'provider', arguments_parsed: { query: 'q' } }],
  })
})

test('the oldest rollouts have bare items', async () => {
  const items = [
    says('user', 'Go'),
    call('a', 'shell'),
    output('a', '{"metadata":{"exit_code":2}}'),
    says('assistant', 'No'),
  ]
  const record = await read([
    { id: 'x', timestamp: '2025-08-01T00:00:00Z', instructions: null },
    ...items.map((one) => one.payload),
  ])
  expect(record).toMatchObject({
    status: 'passed',
    input: 'Go',
    final_message: 'No',
    tool_calls: [{ error: 'The command exited with code 2.' }],
  })
})

test.each(['mcp__files', 'mcp__files__'])('an MCP tool in the namespace %s has its full name', async (namespace) => {
  const record = await read(rollout([item({ ...call('a', 'rm').payload, namespace }), output('a')]))
  expect(namesOf(record)).toEqual(['mcp__files__rm'])
})

test("a review is a gap, since the reviewer's calls are elsewhere", async () => {
  expect((await read(rollout([event('entered_review_mode')]))).gaps).toHaveLength(1)
})

test('a folder includes the rollouts that Codex has packed, and a cut one is an error', async () => {
  const text = Buffer.from(jsonl(rollout([call('a', 'rm'), output('a')])))
  // A zstd frame with one block that is stored as it is.
  const head = Buffer.from([0x28, 0xb5, 0x2f, 0xfd, 0, 0x50, 0, 0, 0])
  head.writeUIntLE(text.length * 8 + 1, 6, 3)
  const packed = Buffer.concat([head, text])
  const [{ record }] = await readTraceFiles(traceFilesAt([dirname(save(packed, 'rollout-1.jsonl.zst'))]))
  expect(record).toMatchObject({ case_id: 'rollout-1', tool_calls: [{ name: 'rm' }], gaps: [] })
  await expect(readTrace(save(packed.subarray(0, -9), 'cut.jsonl.zst'))).rejects.toThrow(
    /cut.jsonl.zst is cut or damaged/,
  )
})
