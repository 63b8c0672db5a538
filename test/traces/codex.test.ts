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
