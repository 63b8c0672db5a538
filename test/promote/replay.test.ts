// From a saved conversation to a test that runs, through the built command and real Vitest.
import { existsSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { beforeAll, expect, test } from 'vitest'
import { readCommitted } from '../../src/store/committed.js'
import { corpus, hasCorpus } from '../support/corpus.js'
import { configWith, makeProject } from '../support/project.js'
import { refund } from './chats.js'

const HANDLER = `import { appendFileSync, readFileSync } from 'node:fs'
import { scriptedProvider } from 'vitest-runrecord/testing'
const execute = async () => (appendFileSync('handler-ran', ''), 'from production')`

/** Its model knows only what it is told, so it can use nothing but the stand-in. */
const SHOP_AGENT = `${HANDLER}
import { createOpenAI } from '@ai-sdk/openai'
import { generateText, stepCountIs, tool } from 'ai'
import { z } from 'zod'

const tools = {
  find_order: tool({ inputSchema: z.object({ email: z.string(), limit: z.number().default(5) }), execute }),
  issue_refund: tool({ inputSchema: z.object({ order: z.string() }), execute }),
}
export async function shop(message, { history }) {
  const email = (history[0]?.content ?? message).split(' ').at(-1)
  const find = { toolCalls: [{ name: 'find_order', arguments: { email } }] }
  const pay = { toolCalls: [{ name: 'issue_refund', arguments: { order: history[1]?.content.split(' ')[0] } }] }
  const steps = history.length === 0 ? [find] : [pay, find]
  const provider = await scriptedProvider(({ toolResults }) => {
    if (steps.length > 0) return steps.shift()
    const { order, state } = JSON.parse(toolResults.at(-1))
    return order + ' is ' + state
  })
  const model = createOpenAI({ baseURL: provider.url + '/v1', apiKey: 'none' }).chat('scripted')
  const messages = [...history, { role: 'user', content: message }]
  return (await generateText({ model, tools, messages, stopWhen: stepCountIs(5) })).text
}
`

/** Its model says what GPT-4o said. */
const TAU_AGENT = `${HANDLER}
import OpenAI from 'openai'
import { tool } from 'vitest-runrecord/agent'

const replies = JSON.parse(readFileSync('tau.json', 'utf8')).filter(({ role }) => role === 'assistant')
const names = [...new Set(replies.flatMap(({ tool_calls }) => tool_calls ?? []).map((call) => call.function.name))]
const handlers = Object.fromEntries(names.map((name) => [name, tool(name, execute)]))
const { url } = await scriptedProvider(({ turn }) => {
  const { content, tool_calls } = replies[turn] ?? { content: 'Goodbye.' }
  return { text: content ?? undefined, toolCalls: tool_calls?.map((call) => call.function) }
})
const client = new OpenAI({ baseURL: url + '/v1', apiKey: 'none' })
const tools = names.map((name) => ({ type: 'function', function: { name } }))
const messages = []
export async function agent(content) {
  messages.push({ role: 'user', content })
  for (;;) {
    const { message } = (await client.chat.completions.create({ model: 'gpt-4o', messages, tools })).choices[0]
    messages.push(message)
    if (!message.tool_calls) return message.content
    for (const { id, function: call } of message.tool_calls)
      messages.push({ role: 'tool', tool_call_id: id, content: await handlers[call.name](JSON.parse(call.arguments)) })
  }
}
`

const EXISTING = `import { dataset, describe, test } from 'vitest-runrecord'
import { shop } from './shop'
const rows = dataset('old.jsonl')
describe('Refunds & more', { tools: { '*': 'replay' } }, () => {
  test.cases(rows, ({ run, row }) => run.converse(shop, { user: row.input }))
})
`

let [project, records, tau] = []
const recordIn = (file) => Object.values(records).find((record) => record.file === `${file}.eval.test.ts`)

beforeAll(async () => {
  project = makeProject({
    'chat.json': JSON.stringify(refund('Ann@shop.com')),
    'shop.ts': SHOP_AGENT,
    'old.eval.test.ts': EXISTING,
  })
  const promote = async (trace, to, ...flags) => {
    const { stdout, stderr } = await project.cli(['promote', trace, '--to', to, '--json', ...flags])
    expect(stderr).toBe('')
    const file = JSON.parse(stdout).new_eval_file
    if (file) project.write({ [file.path]: file.source })
  }
  const edit = (file, change) => project.write({ [file]: change(project.read(file)) })
  for (const to of ['cases/right.yaml', 'wrong.yaml', 'table.csv', 'old.jsonl'])
    await promote('chat.json', to, '--agent', 'shop.ts:shop')
  edit('cases/right.yaml', (text) => text.replace(/# (?!What)/g, '').replace('Refunded.', 'is refunded'))
  edit('wrong.yaml', (text) => `${text.replace(/id: .*/, 'id: renamed')}  expected: { never_calls: [issue_refund] }\n`)
  if (hasCorpus) {
    const runs = JSON.parse(readFileSync(join(corpus, 'tau-bench/gpt-4o-airline.json'), 'utf8'))
    tau = runs.find(({ reward, traj }) => reward === 0 && /@example.*"tool_calls"/.test(JSON.stringify(traj))).traj
    project.write({ 'tau.json': JSON.stringify(tau), 'agent.ts': TAU_AGENT })
    await promote('tau.json', 'airline.yaml')
  }
  await project.evals()
  records = project.records()
})

test.for(['cases/right', 'table', 'old'])('%s meets the same data, and no handler runs', (file) => {
  const record = recordIn(file)
  expect([record.error, record.status]).toEqual([null, 'passed'])
  expect(record.turns.map(({ output }) => output)).toEqual(['A-1 is paid', 'A-1 is refunded'])
  expect(record.tool_calls.map(({ answered_by }) => answered_by)).toEqual(['recording', 'recording', 'recording'])
  expect(existsSync(project.path('handler-ran'))).toBe(false)
})

test('the printed file checks `expected`', () => {
  expect(recordIn('cases/right').assertions.map(({ matcher }) => matcher)).toEqual(
    expect.arrayContaining(['toHaveCalledTool', 'toHaveSaid']),
  )
  expect(recordIn('wrong')).toMatchObject({
    status: 'failed',
    error: { message: expect.stringContaining('issue_refund') },
  })
})

test.skipIf(!hasCorpus)('a failed tau-bench conversation runs with every tool replayed', () => {
  const record = recordIn('airline')
  const texts = (role) =>
    tau.flatMap((one) => (one.role === role ? one.content.replace(/[\w.]+@example\.com/g, '__EMAIL_1__') : []))
  expect([record.error, record.status]).toEqual([null, 'passed'])
  expect(record.turns.map(({ input }) => input)).toEqual(texts('user'))
  expect(record.tool_calls.map((call) => [call.answered_by, call.result_sent])).toEqual(
    texts('tool').map((text) => ['recording', text]),
  )
  expect(record.tool_calls.length).toBeGreaterThan(3)
  expect(existsSync(project.path('handler-ran'))).toBe(false)
})

test('a renamed row still finds its recordings, and -u moves them to the new name', async () => {
  expect(records['wrong/renamed'].tool_calls.map(({ answered_by }) => answered_by)).toEqual(Array(3).fill('recording'))
  project.write({ 'vitest.config.ts': configWith("{ replay: { dir: 'eval/recordings' } }") })
  await project.evals(['wrong', '-u'])
  expect(readCommitted(project.path('eval/recordings/wrong/renamed.json')).given_tool_calls).toHaveLength(3)
  expect(existsSync(project.path('handler-ran'))).toBe(false)
})
