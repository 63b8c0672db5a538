import { expect, test } from 'vitest'
import { codex, command, feed } from './samples.js'

test('orders by first sighting, keeps the latest content and takes cached tokens out', () => {
  expect(feed('codex', codex)).toMatchObject({
    evidence: ['tool_calls'],
    tool_calls: [
      { name: 'Bash', arguments_parsed: { command: 'a' }, result_raw: 'yes', error: null },
      { result_raw: 'no', error: 'The command exited with code 2.' },
      { name: 'mcp__s__t', arguments_raw: '{"n":1}' },
    ],
    reported: { token_usage: { input: 70, cache_read: 30, output: 5 } },
  })
})

test('a resumed thread reuses item ids', () => {
  expect(feed('codex', [...codex, ...codex]).tool_calls).toHaveLength(6)
})

test('an error is the ending only if nothing follows it', () => {
  const broken = [...codex.slice(0, 3), { type: 'error', message: 'Reconnecting' }]
  expect(feed('codex', broken)).toMatchObject({ status: 'errored', error: { message: 'Reconnecting' } })
  expect(feed('codex', [...broken, codex[3]])).toMatchObject({ status: 'killed', error: null })
  expect(feed('codex', [...broken, codex.at(-1)])).toMatchObject({ status: 'passed', error: null })
})

test('a declined command is a denial', () => {
  expect(feed('codex', [command('item.completed', 'rm', { status: 'declined' })]).permission_denials).toEqual([
    { tool_name: 'Bash', tool_use_id: 'rm', tool_input: { command: 'rm' } },
  ])
})

test("a resumed thread's totals count once, with cache writes apart from the input", () => {
  const turn = (thread_id, times) => [
    { type: 'thread.started', thread_id },
    {
      type: 'turn.completed',
      usage: {
        input_tokens: 100 * times,
        cached_input_tokens: 40 * times,
        cache_write_input_tokens: 50 * times,
        output_tokens: times,
      },
    },
  ]
  expect(feed('codex', [...turn('a', 1), ...turn('b', 4), ...turn('a', 3)]).reported).toMatchObject({
    num_turns: 3,
    token_usage: { input: 70, cache_read: 280, cache_create: 350, output: 7 },
  })
})

test('a sub-agent and an item of an unknown type are gaps', () => {
  const items = [{ type: 'collab_tool_call', tool: 'spawn_agent', receiver_thread_ids: ['t'] }, { type: 'new_call' }]
  expect(
    feed(
      'codex',
      items.map((item) => ({ type: 'item.completed', item })),
    ).gaps,
  ).toHaveLength(2)
})
