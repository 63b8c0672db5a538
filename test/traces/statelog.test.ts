import { expect, test } from 'vitest'
import { feed, logged, statelog } from './samples.js'

test('links calls, and leaves the main thread out of the sub-agents', () => {
  expect(feed('statelog', statelog)).toMatchObject({
    input: 'Find x',
    output: true,
    final_message: 'In a.ts',
    cost_usd: 0.5,
    wall_clock_ms: 9,
    llm_calls: [{ model: 'gpt-5', started_at_ms: 3, thread_id: null }, { text: 'In a.ts' }],
    tool_calls: [{ call_id: 'c', result_raw: ['a.ts'], result_sent: 'a.ts', llm_call: 0, result_seen_by: 1 }],
    threads: [{ id: '1', label: 'oracle', parent_id: null }],
    warnings: [],
  })
})

test("a tool's error is not the run's", () => {
  const upToTool = statelog.slice(0, 4)
  const error = (span) => logged(6, span, 'error', { errorType: 'runtimeError', message: 'boom' })
  const end = logged(7, 'a', 'agentEnd')
  expect(feed('statelog', [...upToTool, error('t'), end])).toMatchObject({
    status: 'passed',
    tool_calls: [{ error: 'boom' }],
  })
  expect(feed('statelog', [...upToTool, error('a'), end])).toMatchObject({
    status: 'errored',
    error: { message: 'boom' },
  })
  expect(feed('statelog', upToTool)).toMatchObject({ status: 'killed', tool_calls: [{ completed: false }] })
})

test('an old log reads with one warning', () => {
  const record = feed('statelog', [
    logged(0, null, 'evalInputRecorded', { value: 'Hi' }),
    logged(9, null, 'toolCall', { toolName: 'grep', args: { q: 1 }, output: 2, timeTaken: 4 }),
  ])
  expect(record).toMatchObject({
    input: 'Hi',
    tool_calls: [{ arguments_raw: '{"q":1}', result_raw: 2, started_at_ms: 5 }],
  })
  expect(record.warnings).toEqual([expect.stringContaining('older Agency')])
})

test('a call counts though no tool started, and once though its start names another thread', () => {
  const toolCalls = ['rm', 'ls'].map((name) => ({ id: name, name, arguments: {} }))
  const hostedToolResults = [{ tool: 'web_search', queries: ['a', 'b'], callCount: 2 }]
  const reply = { toolCalls, hostedToolResults, usage: { inputTokens: 7 } }
  for (const completion of [reply, { success: true, value: reply }]) {
    const record = feed('statelog', [
      logged(0, 'l', 'promptCompletion', { completion, threadId: '0' }),
      logged(1, 't', 'toolCall', { toolName: 'ls', args: {}, output: 1 }),
    ])
    expect(record.llm_calls[0].input_tokens).toBe(7)
    expect(record.tool_calls).toMatchObject([
      { name: 'web_search', arguments_parsed: { query: 'a' }, answered_by: 'provider' },
      { name: 'web_search', arguments_parsed: { query: 'b' } },
      { name: 'rm', completed: false },
      { name: 'ls', call_id: 'ls', completed: true },
    ])
  }
})

test('a result whose call is not in the log is a gap', () => {
  const first = logged(5, 'l', 'promptCompletion', { ...statelog[2].data, completion: {} })
  expect(feed('statelog', [first, statelog[6]]).gaps).toMatchObject([{ detail: expect.stringContaining('(c)') }])
})
