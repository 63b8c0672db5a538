import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { dirname, join } from 'node:path'
import { onTestFinished } from 'vitest'
import { traceReader } from '../../src/traces/formats.js'

export function save(content, name = 'trace.jsonl') {
  const dir = mkdtempSync(join(tmpdir(), 'traces-'))
  onTestFinished(() => rmSync(dir, { recursive: true }))
  writeFileSync(join(dir, name), content)
  return join(dir, name)
}

export const jsonl = (events) => events.map((event) => `${JSON.stringify(event)}\n`).join('')

export function feed(format, events) {
  const reader = traceReader(format)
  for (const event of events) reader.push(event, JSON.stringify(event))
  return reader.record()
}

export const says = (id, block, parent = null) => ({
  type: 'assistant',
  message: { id, model: 'claude-x', content: [block], usage: { input_tokens: 3, output_tokens: 1 } },
  parent_tool_use_id: parent,
})
export const returns = (id, content, parent = null, is_error = false) => ({
  type: 'user',
  message: { content: [{ type: 'tool_result', tool_use_id: id, content, is_error }] },
  parent_tool_use_id: parent,
})
export const claude = [
  { type: 'system', subtype: 'init', session_id: 's1', model: 'claude', claude_code_version: '2.1.0' },
  { type: 'user', message: { role: 'user', content: 'Count the files' } },
  says('m1', { type: 'text', text: 'Déléguer 😀' }),
  says('m1', { type: 'tool_use', id: 't1', name: 'Agent', input: { subagent_type: 'Explore' } }),
  says('m2', { type: 'tool_use', id: 't2', name: 'Bash', input: { command: 'ls' } }, 't1'),
  returns('t2', 'denied', 't1', true),
  returns('t1', [{ type: 'text', text: '21' }]),
  says('m3', { type: 'text', text: '21 files' }),
  {
    type: 'result',
    subtype: 'success',
    result: '21 files',
    duration_ms: 900,
    num_turns: 2,
    total_cost_usd: 0.1,
    modelUsage: {
      a: { inputTokens: 4, outputTokens: 50, costUSD: 0.1 },
      b: { inputTokens: 5, outputTokens: 7, costUSD: 0.4 },
    },
    permission_denials: [{ tool_name: 'Bash', tool_use_id: 't2', tool_input: { command: 'ls' } }],
  },
]

export const command = (type, id, rest = {}) => ({
  type,
  item: { id, type: 'command_execution', command: id, ...rest },
})
export const codex = [
  { type: 'thread.started', thread_id: 'c1' },
  { type: 'turn.started' },
  command('item.started', 'a'),
  command('item.started', 'b'),
  command('item.completed', 'b', { exit_code: 2, aggregated_output: 'no' }),
  command('item.completed', 'a', { exit_code: 0, aggregated_output: 'yes' }),
  { type: 'item.completed', item: { id: 'm', type: 'mcp_tool_call', server: 's', tool: 't', arguments: { n: 1 } } },
  { type: 'item.completed', item: { id: 'z', type: 'agent_message', text: 'Done' } },
  { type: 'turn.completed', usage: { input_tokens: 100, cached_input_tokens: 30, output_tokens: 5 } },
]

export const logged = (ms, span, type, data = {}, trace = 'abc1') => ({
  format_version: 1,
  trace_id: trace,
  span_id: span,
  parent_span_id: null,
  data: { type, timestamp: new Date(Date.UTC(2026, 0, 1) + ms).toISOString(), ...data },
})
const completion = (messages, completion) => ({
  model: '"gpt-5"',
  threadId: '0',
  messages,
  completion,
  timeTaken: 2,
  usage: { inputTokens: 7, outputTokens: 0 },
  cost: { totalCost: 0.25 },
})
const asked = [{ role: 'user', content: 'Find x' }]
export const statelog = [
  logged(0, 'a', 'agentStart', { entryNode: 'main' }),
  logged(0, 'a', 'threadCreated', { threadId: '0' }),
  logged(
    5,
    'l',
    'promptCompletion',
    completion(asked, { toolCalls: [{ id: 'c', name: 'grep', arguments: { q: 'x' } }] }),
  ),
  logged(5, 't', 'toolCallStart', { toolName: 'grep', args: { q: 'x' }, threadId: '0' }),
  logged(5, 'o', 'threadCreated', { threadId: '1', parentThreadId: '0', threadType: 'subthread', label: 'oracle' }),
  logged(5, 't', 'toolCall', { toolName: 'grep', output: ['a.ts'], timeTaken: 0.5, threadId: '0' }),
  logged(
    5,
    'l',
    'promptCompletion',
    completion([...asked, { role: 'assistant' }, { role: 'tool', tool_call_id: 'c', content: 'a.ts' }], {
      output: 'In a.ts',
    }),
  ),
  logged(9, 'a', 'agentEnd', { result: true }),
]

export const span = (spanId, parentSpanId, start, end, values, rest = {}) => ({
  traceId: 'f'.repeat(32),
  spanId,
  parentSpanId,
  name: spanId,
  startTimeUnixNano: String(1760000000000000000n + BigInt(start * 1e6)),
  endTimeUnixNano: String(1760000000000000000n + BigInt(end * 1e6)),
  attributes: Object.entries(values).map(([key, value]) => ({
    key,
    value:
      typeof value === 'number'
        ? { intValue: value }
        : { stringValue: typeof value === 'string' ? value : JSON.stringify(value) },
  })),
  ...rest,
})
export const exported = (...spans) => ({ resourceSpans: [{ scopeSpans: [{ spans }] }] })
export const chat = (...parts) => ({
  'gen_ai.operation.name': 'chat',
  'gen_ai.request.model': 'gpt',
  'gen_ai.input.messages': [{ role: 'user', parts: [{ type: 'text', content: 'Refund?' }] }],
  'gen_ai.output.messages': [{ role: 'assistant', parts }],
  'gen_ai.usage.input_tokens': 100,
  'gen_ai.usage.cache_read.input_tokens': 64,
})
export const otlp = [
  exported(
    span('c2', 't1', 3, 4, chat({ type: 'text', content: 'Notes' })),
    span('t1', 'r1', 2, 5, {
      'gen_ai.operation.name': 'execute_tool',
      'gen_ai.tool.name': 'research',
      'gen_ai.tool.call.arguments': { days: 30 },
      'gen_ai.tool.call.result': { ok: true },
    }),
  ),
  exported(
    span('c3', 'r1', 6, 7, chat({ type: 'text', content: '30 days' })),
    span('c1', 'r1', 1, 2, chat({ type: 'tool_call', id: 'k', name: 'research', arguments: { days: '30' } })),
    span('r1', '', 0, 8, { 'gen_ai.operation.name': 'invoke_agent', 'gen_ai.agent.name': 'support' }),
  ),
]

export const samples = { 'claude-code': claude, codex, statelog, otlp }

/** What an export must give back. */
export const essence = (record) => ({
  llm_calls: record.llm_calls.map(({ protocol, system, settings, request_messages, response_blocks, ...call }) => ({
    ...call,
    asked: response_blocks.filter((block) => block.type === 'tool_call'),
  })),
  ...Object.fromEntries(
    'case_id status error input tool_calls threads cost_usd reported final_message permission_denials evidence wall_clock_ms'
      .split(' ')
      .map((key) => [key, record[key]]),
  ),
})

/** Saves files by their paths in one folder, and gives the first one's. Anything but text is written as JSON. */
export function saveAll(files) {
  const dir = dirname(save('', 'empty'))
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(dir, path)), { recursive: true })
    const isText = typeof content === 'string'
    writeFileSync(
      join(dir, path),
      isText ? content : path.endsWith('.jsonl') ? jsonl(content) : JSON.stringify(content),
    )
  }
  return join(dir, Object.keys(files)[0])
}

export const namesOf = (record) => record.tool_calls.map((call) => call.name)
