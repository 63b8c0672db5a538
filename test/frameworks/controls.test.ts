// Real frameworks whose handlers write to a file, which must stay empty wherever a tool is controlled.
import { mkdtempSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { buildSync } from 'esbuild'
import { afterAll, beforeAll, describe, expect, inject, test, vi } from 'vitest'
import { configWith, repo } from '../support/project.js'
import { openShop } from './shop.js'

const AT_ONCE = 50
const WAYS = ['replay', 'deny', 'mock']
const HOOKED = 'anthropic runTools runToolsZod vercel toolLoopAgent openaiAgents langchain langgraph google'.split(' ')
const AGENTS = [...HOOKED, 'mcpStdio', 'mcpHttp', 'mcpInOpenaiAgents']

const hooked = `import { afterAll } from 'vitest'
import { describe, test } from 'vitest-runrecord'
import * as agents from './agents/index.js'
afterAll(agents.disconnect)
for (const name of ${JSON.stringify(AGENTS)}) describe(name, () => {
  for (let n = 0; n < ${AT_ONCE}; n++) {
    const way = ${JSON.stringify(WAYS)}[n % 3]
    if (process.env.RECORD && way !== 'replay') continue
    test.concurrent(String(n), process.env.RECORD || way === 'mock' ? {} : { tools: { refund: way } }, async ({ run, expect }) => {
      const mock = way === 'mock' && run.mockTool('refund', async ({ order }) => 'mocked ' + order)
      await run.agent(name + '-' + n, (input) => agents[name](input, n % 2 === 1))
      if (mock) expect(new Set(mock.mock.calls.map(([{ order }]) => order))).toEqual(new Set([name + '-' + n]))
    })
  }
})`

// Every framework is loaded and hooked here, and none of these requests' tools goes through one.
const unreachable = `import { execFile, execFileSync } from 'node:child_process'
import { promisify } from 'node:util'
import { createOpenAI } from '@ai-sdk/openai'
import { tool as chainTool } from '@langchain/core/tools'
import { ChatOpenAI } from '@langchain/openai'
import { Agent, OpenAIProvider, Runner, tool as agentsTool } from '@openai/agents'
import { generateText, tool as aiTool } from 'ai'
import { describe, test } from 'vitest-runrecord'
import { tool } from 'vitest-runrecord/agent'
import { vercel as bundled } from './bundled.js'
import { langchain } from './agents/langchain.js'
import { loopWith, ollama } from './agents/ollama.js'
import { about, answer, jsonSchema, model, refund, schema, url } from './agents/refund.js'
import { vercel } from './agents/vercel.js'
const chat = createOpenAI({ baseURL: url + '/v1', apiKey: 'unused' }).chat(model)
const hosted = (tools) => async (input) => {
  const reply = await fetch(url + '/v1/responses', { method: 'POST', body: JSON.stringify({ model, input, tools }) })
  if (reply.ok) await refund({ order: input })
}
const setUps = {
  'own loop': ollama,
  'own loop after a framework': async (input) => (await vercel(input), await langchain(input, false), ollama(input)),
  'bundled': bundled,
  'tool() under another name': loopWith(tool('pay', answer)),
  'no execute': async (prompt) => {
    const { toolCalls } = await generateText({ model: chat, prompt, tools: { refund: aiTool({ inputSchema: schema }) } })
    for (const { input } of toolCalls) await answer(input)
  },
  'plain definition in LangChain': async (input) => {
    const bound = new ChatOpenAI({ model, apiKey: 'unused', configuration: { baseURL: url + '/v1' } }).bindTools([{ ...about, schema }])
    for (const { args } of (await bound.invoke(input)).tool_calls) await answer(args)
  },
  'handmade tool in OpenAI Agents': (input) => new Runner({ tracingDisabled: true, modelProvider: new OpenAIProvider({ baseURL: url + '/v1', apiKey: 'unused' }) }).run(
    new Agent({ name: 'a', model, tools: [{ type: 'function', ...about, parameters: jsonSchema, strict: false,
      needsApproval: async () => false, isEnabled: async () => true, invoke: (_, text) => answer(JSON.parse(text)) }] }), input),
  'hosted MCP tool': hosted([{ type: 'mcp', server_label: 'shop', allowed_tools: ['refund'] }]),
  'hosted MCP server': hosted([{ type: 'mcp', server_label: 'shop' }]),
  'child process': (input) => promisify(execFile)(process.execPath, ['child.js', input]),
  'blocking child process': (input) => execFileSync(process.execPath, ['child.js', input], { stdio: 'ignore' }),
  'unseen program': (input) => promisify(execFile)('sh', ['agent.sh', input]),
}
describe('deny', { tools: { refund: 'deny' } }, () => {
  test('has its own tool()', ({ run }) => run.agent('own', loopWith(tool('refund', answer))))
  for (const [name, agent] of Object.entries(setUps))
    test(name, ({ run }) => run.agent(name, (input) => agent(input)).catch(() => 'swallowed'))
  test('plain function of a bound tool', ({ run }) => run.agent('bound', async (input) => {
    const pay = async () => 'paid'
    const bound = new ChatOpenAI({ model, apiKey: 'unused', configuration: { baseURL: url + '/v1' } }).bindTools([chainTool(pay, { ...about, schema })])
    const reply = await bound.invoke(input)
    await bound.invoke([input, reply, { role: 'tool', tool_call_id: reply.tool_calls[0].id, content: await pay() }])
  }))
  test('refused by a guardrail', ({ run }) => run.agent('guarded', async (input) => {
    const behavior = { type: 'rejectContent', message: 'Not today' }
    const guarded = agentsTool({ ...about, parameters: schema, execute: answer, inputGuardrails: [{ name: 'g', run: async () => ({ behavior }) }] })
    await new Runner({ tracingDisabled: true, modelProvider: new OpenAIProvider({ baseURL: url + '/v1', apiKey: 'unused' }) }).run(new Agent({ name: 'a', model, tools: [guarded] }), input)
  }))
  test('command', ({ run }) => run.exec(process.execPath, ['child.js', 'command']))
  test('unseen command', ({ run }) => run.exec('sh', ['agent.sh']))
})
test('mocked', async ({ run }) => {
  run.mockTool('refund', () => 'mocked')
  await run.agent('mocked', ollama)
})`

const log = join(mkdtempSync(join(inject('scratch'), 'log-')), 'handlers')
let [recorded, records, output, ranAtFirst] = [{}, {}, '', '']

beforeAll(async () => {
  // The HTTP MCP server runs in this process.
  vi.stubEnv('HANDLER_LOG', log)
  const { outputFiles } = buildSync({
    entryPoints: [join(repo, 'test/frameworks/fixtures/agents/vercel.js')],
    bundle: true,
    write: false,
    format: 'esm',
    platform: 'node',
    external: ['zod', '@ai-sdk/*'],
  })
  const { project, close } = await openShop({
    'vitest.config.ts': configWith(
      `{ include: ['hooked.eval.test.ts', 'unreachable.eval.test.ts'], report: false }`,
      `{ maxConcurrency: ${AT_ONCE}, server: { deps: { external: [/bundled/] } } }`,
    ),
    'hooked.eval.test.ts': hooked,
    'unreachable.eval.test.ts': unreachable,
    'bundled.js': outputFiles[0].text,
    'child.js': `import { ollama } from './agents/ollama.js'\nawait ollama(process.argv[2])`,
    'agent.sh': 'echo script >> "$HANDLER_LOG"',
  })
  await project.evals(['hooked'], { RECORD: '1', HANDLER_LOG: log })
  recorded = project.records()
  ranAtFirst = readFileSync(log, 'utf8')
  writeFileSync(log, '')
  output = (await project.evals([], { HANDLER_LOG: log })).all.slice(-6000)
  await close()
  records = project.records()
})
afterAll(() => vi.unstubAllEnvs())

test('no handler ran, though each did while it was live', () => {
  for (const name of AGENTS) expect(ranAtFirst).toContain(`${name}-0\n`)
  expect(readFileSync(log, 'utf8')).toBe('')
})

describe.each(AGENTS)(`%s, ${AT_ONCE} cases at once`, (name) => {
  const cases = (way) =>
    Array.from({ length: AT_ONCE }, (_, n) => `hooked/${name}/${n}`)
      .filter((_, n) => WAYS[n % 3] === way)
      .map((id) => ({ id, record: records[id] ?? expect.fail(output) }))
  const seen = ({ status, tool_calls }) => ({
    status,
    calls: tool_calls.map((call) => [
      // Live, the MCP client has the last word. A replay ends at the framework around it.
      name.startsWith('mcp') || call.arguments_received,
      call.result_raw,
      call.result_sent,
      call.error,
    ]),
  })

  test('replay gives the agent and the model what they got live', () => {
    for (const { id, record } of cases('replay')) {
      expect(seen(record), record.error?.message).toEqual(seen(recorded[id]))
      expect(record.tool_calls.slice(1).map((call) => call.answered_by)).toEqual(['recording', 'recording'])
    }
  })

  test('deny gives a tool error, and the agent goes on', () => {
    for (const { record } of cases('deny')) {
      expect(record).toMatchObject({ error: null, llm_calls: [{}, {}] })
      expect(record.tool_calls[1]).toMatchObject({
        answered_by: 'denial',
        error: expect.stringContaining('not allowed'),
      })
    }
  })

  test("a mock answers its own case's calls, after the framework's coercion", () => {
    for (const { id, record } of cases('mock')) {
      expect(record.error).toBe(null)
      expect(record.tool_calls[1]).toMatchObject({ answered_by: 'mock', error: null })
      expect(JSON.stringify(record.tool_calls[1].result_sent)).toContain(`mocked ${id.slice(7).replace('/', '-')}`)
      if (HOOKED.includes(name) && name !== 'google') expect(record.tool_calls[1].arguments_received.amount).toBe(42)
    }
  })
})

test.each([
  ['own loop', 'Wrap the handler in tool("refund", handler)'],
  ['own loop after a framework', 'out of reach'],
  ['bundled', 'out of reach'],
  ['tool() under another name', 'out of reach'],
  ['no execute', 'out of reach'],
  ['plain definition in LangChain', 'out of reach'],
  ['handmade tool in OpenAI Agents', 'out of reach'],
  ['hosted MCP tool', 'the provider runs it'],
  ['hosted MCP server', 'the MCP server "shop"'],
  ['child process', 'another process'],
  ['blocking child process', 'spawnSync'],
  ['unseen program', 'agent.sh'],
  ['command', 'another process'],
  ['unseen command', 'proxy: true'],
])('a set-up that cannot be controlled errors: %s', (name, fix) => {
  expect(records[`unreachable/deny/${name}`]).toMatchObject({
    status: 'errored',
    error: { message: expect.stringContaining(fix) },
  })
})

test("a case's own tool() is in reach, and only for that case", () => {
  expect(records['unreachable/deny/has its own tool()'].tool_calls[0].answered_by).toBe('denial')
  expect(records['unreachable/mocked'].error.message).toContain('is mocked, but its handler is out of reach')
})

test("a loop that calls a bound tool's plain function errors, and no framework's own loop does", () => {
  expect(records['unreachable/deny/refused by a guardrail']).toMatchObject({ error: null, status: 'passed' })
  const noticed = Object.keys(records).filter((id) => JSON.stringify(records[id]).includes('handler may have run'))
  expect(noticed.map((id) => [id, records[id].status])).toEqual([
    ['unreachable/deny/plain function of a bound tool', 'errored'],
  ])
})
