// One agent and the same two checks, written for each tool.
import { mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'

const bin = (path) => join(import.meta.dirname, 'node_modules', path)
const VITEST = bin('vitest/vitest.mjs')

/** About 1,200 tokens. */
export const PROMPT = Array.from(
  { length: 60 },
  (_, n) => `Rule ${n + 1}: look the order up first, refund only what arrived damaged, and be brief.`,
).join('\n')

const AGENT = `import Anthropic from '@anthropic-ai/sdk'
const client = new Anthropic({ baseURL: process.env.MODEL_URL, apiKey: 'bench' })
const order_id = { type: 'string' }
const tools = [
  { name: 'lookup_order', description: 'Gives an order.', input_schema: { type: 'object', properties: { order_id } } },
  { name: 'issue_refund', description: 'Refunds cents.', input_schema: { type: 'object', properties: { order_id, amount_cents: { type: 'integer' } } } },
]
export const handlers = {
  lookup_order: ({ order_id }) => ({ order_id, items: [{ name: 'Mug', cents: 4200 }, { name: 'Teapot', cents: 6800 }] }),
  issue_refund: (refund) => ({ refunded: true, ...refund }),
}
export async function agent(input, system, use = handlers) {
  const messages = [{ role: 'user', content: input }]
  const calls = []
  for (;;) {
    const { content } = await client.messages.stream({ model: 'claude-sonnet-4-6', max_tokens: 1024, system, tools, messages }).finalMessage()
    const call = content.find((block) => block.type === 'tool_use')
    if (!call) return { text: content[0].text, calls }
    const result = use[call.name](call.input)
    calls.push({ id: call.id, name: call.name, arguments: call.input, result })
    messages.push({ role: 'assistant', content }, { role: 'user', content: [{ type: 'tool_result', tool_use_id: call.id, content: JSON.stringify(result) }] })
  }
}
`
// A `?raw` import is the only prompt file that bare Vitest can watch, so every contender has that.
const head = (cases, input) => `import { agent, handlers } from './agent'
import system from './prompt.md?raw'
const inputs = Array.from({ length: ${cases} }, (_, n) => ${JSON.stringify(input)} + n)
`
const config = (imports, body) =>
  `import { defineConfig } from 'vitest/config'\n${imports}\nexport default defineConfig(${body})\n`
const PLAIN_CHECKS = `expect(calls.map((call) => call.name)).toEqual(['lookup_order', 'issue_refund'])
    expect(calls[1].arguments.amount_cents).toBe(4200)`

const CONTENDERS = {
  floor: ({ start, concurrency, checks }) => ({
    args: [VITEST, 'run'],
    'vitest.config.ts': config('', `{ test: { maxConcurrency: ${concurrency}, testTimeout: 600000 } }`),
    'a.eval.test.ts': `import { test } from 'vitest'\n${start}
      test.concurrent.for(inputs)('case %#', async (input, { expect }) => {
        const { calls } = await agent(input, system)
        ${checks ? PLAIN_CHECKS : ''}
      })`,
  }),
  sketch: (job) => {
    const floor = CONTENDERS.floor(job)
    const withSetup = floor['vitest.config.ts'].replace('test: {', "test: { setupFiles: './sketch.mjs',")
    return {
      ...floor,
      'vitest.config.ts': withSetup,
      'sketch.mjs': readFileSync(join(import.meta.dirname, 'sketch.mjs')),
    }
  },
  runrecord: ({ start, concurrency, checks }) => ({
    args: [VITEST, 'run', '--project', 'evals'],
    'vitest.config.ts': config(
      "import { evals } from 'vitest-runrecord/plugin'",
      `{ plugins: [evals(${concurrency === 5 ? '' : `{ concurrency: ${concurrency} }`})] }`,
    ),
    'a.eval.test.ts': `import { test, tool } from 'vitest-runrecord'\n${start}
      const wrapped = Object.fromEntries(Object.entries(handlers).map(([name, handler]) => [name, tool(name, handler)]))
      test.concurrent.for(inputs)('case %#', async (input, { run, expect }) => {
        await run.agent(input, async () => (await agent(input, system, wrapped)).text)
        ${checks ? "expect(run).toHaveCalledToolBefore('lookup_order', 'issue_refund')\nexpect(run).toHaveReceivedRawArg('issue_refund', 'amount_cents', 4200)" : ''}
      })`,
  }),
  'vitest-evals': ({ start, concurrency }) => ({
    args: [VITEST, 'run'],
    'vitest.config.ts': config(
      '',
      `{ test: { maxConcurrency: ${concurrency}, reporters: ['vitest-evals/reporter', 'json'], outputFile: 'results.json' } }`,
    ),
    'a.eval.test.ts': `import { createHarness, describeEval, toolCalls } from 'vitest-evals'\n${start}
      const harness = createHarness({ name: 'refund', run: async ({ input }) => {
        const { text, calls } = await agent(input, system)
        const used = calls.flatMap(({ id, name, arguments: args, result }) => [{ type: 'tool_call', id, name, arguments: args }, { type: 'tool_result', toolCallId: id, name, content: result }])
        return { output: text, usage: {}, events: [{ type: 'message', role: 'user', content: input }, ...used, { type: 'message', role: 'assistant', content: text }] }
      } })
      describeEval('refund', { harness }, (it) => {
        it.concurrent.for(inputs)('case %#', async (input, { run, expect }) => {
          const calls = toolCalls(await run(input))
          ${PLAIN_CHECKS}
        })
      })`,
  }),
  evalite: ({ start, concurrency }) => ({
    args: [bin('evalite/dist/bin.js'), 'run', '--hideTable', '--threshold=100'],
    // Its default store, SQLite, is a native build. Memory can only be quicker.
    'evalite.config.ts': `import { createInMemoryStorage } from 'evalite/in-memory-storage'\nexport default { storage: createInMemoryStorage, maxConcurrency: ${concurrency} }`,
    'vitest.config.ts': config('', '{}'),
    'a.eval.ts': `import { evalite } from 'evalite'\n${start}
      evalite('refund', { data: inputs.map((input) => ({ input })), task: (input) => agent(input, system), scorers: [
        { name: 'order', scorer: ({ output }) => Number(output.calls.map((call) => call.name).join() === 'lookup_order,issue_refund') },
        { name: 'amount', scorer: ({ output }) => Number(output.calls[1].arguments.amount_cents === 4200) },
      ] })`,
  }),
}

/** Writes a contender's project, and gives its folder and the arguments for Node that run it. */
export function project(name, { cases, concurrency = 5, input }) {
  const start = head(cases, input ?? 'My mug arrived cracked. The order is A-')
  const { args, ...files } = CONTENDERS[name]({ start, concurrency, checks: input === undefined })
  const cwd = join(import.meta.dirname, '.work', name)
  rmSync(cwd, { recursive: true, force: true })
  mkdirSync(cwd, { recursive: true })
  const all = { 'package.json': '{ "type": "module" }', 'agent.ts': AGENT, 'prompt.md': PROMPT, ...files }
  for (const [file, text] of Object.entries(all)) writeFileSync(join(cwd, file), text)
  return { cwd, args }
}

/** The arguments for Node that run a `runrecord` command. */
export const runrecord = (...args) => [bin('vitest-runrecord/dist/cli.js'), ...args]
