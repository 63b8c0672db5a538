import { expect, test } from 'vitest'
import { eventsOf } from '../../src/traces/events.js'
import { claude, codex, feed, returns, statelog } from './samples.js'

test('follows the stream: split messages stay split, and a sub-agent names its call', () => {
  expect(eventsOf(feed('claude-code', claude))).toMatchObject([
    { type: 'system', subtype: 'init', model: 'claude', timestamp: null },
    { type: 'assistant', text: 'Déléguer 😀', tools: [], _msg_id: 'm1' },
    { type: 'assistant', tools: [{ name: 'Agent', id: 't1', input: { subagent_type: 'Explore' } }], _msg_id: 'm1' },
    { type: 'assistant', tools: [{ name: 'Bash' }], parent_tool_use_id: 't1' },
    { type: 'tool_result', tool_name: 'Bash', content: 'denied', is_error: true, parent_tool_use_id: 't1' },
    { type: 'tool_result', tool_use_id: 't1', content: '21', is_error: false },
    { type: 'assistant', text: '21 files' },
    { type: 'result', cost_usd: 0.5, num_turns: 2 },
  ])
})

test('shows tool calls and the answer of a trace without model calls', () => {
  const shown = eventsOf(feed('codex', codex)).map((event) => event.tools?.[0]?.id ?? event.text ?? event.type)
  expect(shown).toEqual(['system', 'a', 'tool_result', 'b', 'tool_result', 'm', 'tool_result', 'Done', 'result'])
})

test('stamps what is timed', () => {
  expect(eventsOf(feed('statelog', statelog))[1].timestamp).toBe('2026-01-01T00:00:00.005Z')
})

test('caps a result at 50,000 characters', () => {
  const resultOf = (length) => eventsOf(feed('claude-code', [claude[3], returns('t1', 'x'.repeat(length))]))[2]
  expect(resultOf(50_000)).not.toHaveProperty('truncated')
  expect(resultOf(50_001)).toMatchObject({ content: 'x'.repeat(50_000), truncated: true, original_length: 50_001 })
})
