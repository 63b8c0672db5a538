import { dirname } from 'node:path'
import { expect, test } from 'vitest'
import { readTrace } from '../../../src/traces/read.js'
import { readTraceFiles, traceFilesAt } from '../../../src/traces/read-paths.js'
import { namesOf, saveAll } from '../samples.js'

const usage = { input_tokens: 1000, output_tokens: 100 }
const reply = (id, block) => ({
  type: 'assistant',
  message: {
    id,
    model: 'claude-haiku-4-5',
    content: [block],
    usage,
    stop_reason: block.name ? 'tool_use' : 'end_turn',
  },
})
const text = (words) => reply(`m-${words}`, { type: 'text', text: words })
const use = (id, name, input = {}) => reply(`m-${id}`, { type: 'tool_use', id, name, input })
const user = (content, more = {}) => ({ type: 'user', message: { role: 'user', content }, ...more })
const result = (id, toolUseResult = {}) =>
  user([{ type: 'tool_result', tool_use_id: id, content: 'done' }], { toolUseResult })
const lines = (events, agentId = undefined, from = 0) =>
  events.map((event, at) => ({
    parentUuid: at ? `${agentId}-${at - 1}` : null,
    uuid: `${agentId}-${at}`,
    sessionId: 's1',
    isSidechain: agentId !== undefined,
    agentId,
    timestamp: new Date(1e12 + from + at * 1000).toISOString(),
    ...event,
  }))

const start = [user('Tidy up'), use('t1', 'Agent', { subagent_type: 'cleaner', prompt: 'Remove it' })]
const main = lines([...start, result('t1', { agentId: 'a1' }), use('t3', 'Read'), result('t3'), text('Tidied')])
const side = lines([user('Remove it'), use('t2', 'Bash'), result('t2'), text('Removed')], 'a1', 100)

test.each(['s1/subagents/agent-a1.jsonl', 'agent-a1.jsonl'])(
  'a sub-agent in %s is part of its session',
  async (path) => {
    const file = saveAll({ 's1.jsonl': main, [path]: side })
    const record = await readTrace(file)
    expect(namesOf(record)).toEqual(['Agent', 'Bash', 'Read'])
    expect(record).toMatchObject({
      status: 'passed',
      final_message: 'Tidied',
      gaps: [],
      threads: [{ id: 't1', label: 'cleaner' }],
    })
    expect(record.turns).toMatchObject([{ input: 'Tidy up', output: 'Tidied', tool_calls: [0, 1, 2] }])
    expect(record.cost_usd).toBeCloseTo(5 * 0.0015, 9)
    expect(await readTraceFiles(traceFilesAt([dirname(file)]))).toHaveLength(1)
  },
)

test.each(
  Object.entries({
    "no sub-agent's file": { 's1.jsonl': main },
    "a sub-agent's file that stops early": { 's1.jsonl': main, 'agent-a1.jsonl': side.slice(0, 3) },
    'no ending': { 's1.jsonl': main.slice(0, -1), 'agent-a1.jsonl': side },
    'a lost line': { 's1.jsonl': main.toSpliced(3, 1), 'agent-a1.jsonl': side },
  }),
)('a session with %s has a gap and no cost', async (_, files) => {
  expect(await readTrace(saveAll(files))).toMatchObject({ gaps: [{ kind: 'incomplete_trace' }], cost_usd: null })
})

test('only what the user typed begins a turn, and the saved total is the cost', async () => {
  const session = lines([
    user('<command-message>go</command-message>\n<command-name>/fix</command-name>\n<command-args>a.py</command-args>'),
    user('The whole prompt', { isMeta: true }),
    text('Fixed'),
    user('<task-notification>done</task-notification>'),
    text('Noted'),
    user([
      { type: 'text', text: '<ide_opened_file>a.py</ide_opened_file>' },
      { type: 'text', text: 'Thanks' },
    ]),
    text('Welcome'),
    user('<command-name>/exit</command-name>'),
    user('<local-command-stdout>Bye</local-command-stdout>'),
  ])
  const record = await readTrace(
    saveAll({
      's1.jsonl': [{ type: 'summary' }, ...session, { type: 'cost-state', sessionId: 's1', totalCostUSD: 0.5 }],
    }),
  )
  expect(record.turns.map(({ input, output }) => [input, output])).toEqual([
    ['/fix a.py', 'Noted'],
    ['Thanks', 'Welcome'],
  ])
  expect(record).toMatchObject({ status: 'passed', cost_usd: 0.5 })
})

test('one-hour cache writes cost more, and a reply that was saved early has no cost', async () => {
  const cached = text('One')
  cached.message.usage = {
    ...usage,
    cache_creation_input_tokens: 1000,
    cache_creation: { ephemeral_1h_input_tokens: 1000 },
  }
  const early = text('Two')
  early.message.stop_reason = null
  const queued = { type: 'attachment', attachment: { type: 'queued_command', prompt: 'More' } }
  expect(await readTrace(saveAll({ 's1.jsonl': lines([user('Go'), cached, queued, early]) }))).toMatchObject({
    cost_usd: null,
    llm_calls: [{ cost_usd: expect.closeTo(0.0035, 9) }, { cost_usd: null, unpriced: { at_least_usd: 0.0015 } }],
    turns: [{ input: 'Go' }, { input: 'More' }],
  })
})

test('a session that ends in an API error has no answer', async () => {
  const failed = { ...text('API Error: 529'), isApiErrorMessage: true }
  expect(await readTrace(saveAll({ 's1.jsonl': lines([user('Go'), failed]) }))).toMatchObject({
    status: 'errored',
    error: { message: 'API Error: 529' },
    final_message: null,
  })
})

test("a workflow's agents are read, or else are a gap", async () => {
  const session = lines([
    user('Go'),
    use('t1', 'Workflow'),
    result('t1', { runId: 'wf_1', transcriptDir: 'x' }),
    text('Ok'),
  ])
  const folder = 's1/subagents/workflows/wf_1'
  const files = (agent) => ({
    's1.jsonl': session,
    [`${folder}/agent-a1.jsonl`]: agent,
    [`${folder}/journal.jsonl`]: [{ type: 'started' }],
  })
  const [{ record }] = await readTraceFiles(traceFilesAt([dirname(saveAll(files(side)))]))
  expect([namesOf(record).sort(), record.gaps]).toEqual([['Bash', 'Workflow'], []])
  for (const partial of [{ 's1.jsonl': session }, files(side.slice(0, 3))])
    expect((await readTrace(saveAll(partial))).gaps).toMatchObject([
      { detail: expect.stringContaining('workflow wf_1') },
    ])
})

test('the agent that suggests the next prompt is neither a sub-agent nor a case', async () => {
  const file = saveAll({
    's1.jsonl': lines([user('Go'), text('Ok')]),
    's1/subagents/agent-aprompt_suggestion-1.jsonl': side,
  })
  expect(await readTraceFiles(traceFilesAt([dirname(file)]))).toMatchObject([
    { record: { threads: [], tool_calls: [] } },
  ])
})
