// A small suite with concurrent cases, trials, streamed replies, tools and a judge. Its agent keeps a ledger of
// what has returned to it, which is an account of the run that owes nothing to the store.
import { existsSync } from 'node:fs'
import { scriptedProvider } from '../../src/testing.js'
import { configWith, makeProject } from '../support/project.js'

const AGENT = `import { appendFileSync } from 'node:fs'
import { setTimeout as sleep } from 'node:timers/promises'
import { prompt, tool } from 'vitest-runrecord/agent'

const note = (id, kind, value) => appendFileSync('ledger.log', JSON.stringify({ id, kind, value }) + '\\n')
const lookup = tool('lookup', async ({ key }) => { await sleep(2); return 'found ' + key })

async function ask(messages, stream) {
  const body = JSON.stringify({ model: 'claude-haiku-4-5', max_tokens: 50, system: prompt('prompt.md'), messages, stream })
  const response = await fetch(process.env.MODEL_URL + '/v1/messages', { method: 'POST', body })
  if (!stream) return (await response.json()).content
  let text = ''
  // As some SDKs do, it leaves at the last event and does not wait for the body to end.
  for await (const bytes of response.body) if ((text += Buffer.from(bytes)).includes('"message_stop"}')) break
  const blocks = []
  for (const [, data] of text.matchAll(/^data: (.*})$/gm)) {
    const { index, content_block, delta } = JSON.parse(data)
    if (content_block) blocks[index] = { ...content_block, parts: '' }
    else if (index !== undefined && delta) blocks[index].parts += delta.text ?? delta.partial_json
  }
  return blocks.map(({ parts, ...block }) => block.type === 'text' ? { ...block, text: parts } : { ...block, input: JSON.parse(parts) })
}

export async function agent(id) {
  const messages = [{ role: 'user', content: id }]
  for (;;) {
    const content = await ask(messages, id !== 'b/plain')
    note(id, 'model', content[0].text)
    if (content.length === 1) return content[0].text
    const results = content.slice(1).map(async (call) => {
      const result = await lookup(call.input)
      note(id, 'tool', result)
      if (process.env.DIE_IN === id) for (const pid of [process.ppid, process.pid]) process.kill(pid, 'SIGKILL')
      return { type: 'tool_result', tool_use_id: call.id, content: result }
    })
    messages.push({ role: 'assistant', content }, { role: 'user', content: await Promise.all(results) })
  }
}`

const HEAD = `import { judge, test } from 'vitest-runrecord'
import { agent } from './agent.js'
const judges = [judge({ name: 'brief', advisory: true, grade: (record) => record.input !== 'a/two' })]
const body = async ({ run, expect }) => {
  await run.agent(run.record.case_id, agent)
  expect(run).toHaveCalledTool(run.record.case_id === 'b/fails' ? 'other' : 'lookup')
}
`

/** Each case, with its number of trials. */
export const CASES = { 'a/one': 1, 'a/thrice': 3, 'a/two': 1, 'b/fails': 1, 'b/plain': 1, 'b/twice': 2 }

/** A whole run's ledger has this many entries: each trial makes three model calls and four tool calls. */
export const LEDGER_LENGTH = 9 * 7

/** Every reply and every tool result differs from all others. */
export const startProvider = () =>
  scriptedProvider(
    ({ turn, index }) => ({
      text: `Reply ${index}.`,
      toolCalls: turn < 2 ? ['x', 'y'].map((key) => ({ name: 'lookup', arguments: { key: key + index } })) : [],
      chunkDelayMs: 1,
    }),
    { keepRequests: false },
  )

/** The suite's project. Its gate forgives every failed case, so only a fault can make it red. */
export function suiteProject(provider) {
  const project = makeProject(
    {
      'vitest.config.ts': null,
      'vitest.config.js': configWith('{ gate: { minPassRate: 0 } }', '{ maxWorkers: 2 }'),
      'agent.js': AGENT,
      'prompt.md': 'Be brief.',
      'a.eval.test.js': `${HEAD}
        test.concurrent('one', { judges }, body)
        test.concurrent('two', { judges }, body)
        test.concurrent('thrice', { judges, trials: 3 }, body)`,
      'b.eval.test.js': `${HEAD}
        test.concurrent('twice', { judges, trials: 2 }, body)
        test.concurrent('plain', { judges }, body)
        test('fails', { judges }, body)`,
    },
    { MODEL_URL: provider.url },
  )
  const lines = (file) => (existsSync(project.path(file)) ? project.read(file).split('\n').slice(0, -1) : [])
  return { ...project, lines, ledger: () => lines('ledger.log').map((line) => JSON.parse(line)) }
}

/** How many test items a run has for each case. */
export function trialsIn(run) {
  const counts = {}
  for (const { grader, item_id } of run.allItems()) if (grader === 'test') counts[item_id] = (counts[item_id] ?? 0) + 1
  return counts
}
