import { cpSync } from 'node:fs'
import { join } from 'node:path'
import { transformSync } from 'esbuild'
import { beforeAll, describe, expect, test } from 'vitest'
import { configWith, repo } from '../support/project.js'
import { fixtures, openShop, sent } from './shop.js'

const evalOf = (from, count) =>
  `import * as agents from '${from}'\nimport { cases } from './cases.js'\ncases(agents, ${count})`

/** The same agents as a package. */
function packaged(name, type, main, convert = (source) => source) {
  const agents = Object.entries(fixtures).filter(([path]) => path.startsWith('agents/'))
  return {
    [`node_modules/${name}/package.json`]: JSON.stringify({ name, type, main: `agents/${main}.js` }),
    ...Object.fromEntries(agents.map(([path, source]) => [`node_modules/${name}/${path}`, convert(source)])),
  }
}

// One package has renamed the hooked function, one has made it a constant, and one has moved its file.
const future = {
  'node_modules/future/package.json': '{ "type": "module", "main": "index.js" }',
  'node_modules/future/index.js': `export * from 'ai'\nexport * from '@openai/agents-core'\nexport * from 'openai'`,
  ...Object.fromEntries(
    [
      ['ai', 'dist/index.js', 'export function renamed() {}'],
      ['@openai/agents-core', 'dist/tool.js', 'export const tool = () => "made"'],
      ['openai', 'index.js', 'export const moved = true'],
    ].flatMap(([name, main, source]) => [
      [`node_modules/future/node_modules/${name}/package.json`, JSON.stringify({ type: 'module', main })],
      [`node_modules/future/node_modules/${name}/${main}`, source],
    ]),
  ),
  'future.eval.test.ts': `import { tool } from 'future'
import { test } from 'vitest-runrecord'
import { ollama } from './agents/ollama.js'
test('calls tools', () => ollama('mug', false))
test('calls none', ({ expect }) => expect(tool()).toBe('made'))`,
}

let records = {}
let output = ''

beforeAll(async () => {
  const { project, close } = await openShop({
    'vitest.config.ts': configWith('', `{ maxConcurrency: 50, server: { deps: { inline: [/inlined-agents/] } } }`),
    'local.eval.test.ts': evalOf('./agents/index.js', 50),
    'esm.eval.test.ts': evalOf('esm-agents', 4),
    'cjs.eval.test.ts': evalOf('cjs-agents', 4),
    'inlined.eval.test.ts': evalOf('inlined-agents', 4),
    'bedrock.eval.test.ts': null,
    ...packaged('esm-agents', 'module', 'index'),
    ...packaged('cjs-agents', 'commonjs', 'index', (source) => {
      return transformSync(source, { format: 'cjs', platform: 'node' }).code
    }),
    ...packaged('inlined-agents', 'module', 'vercel'),
    ...future,
    // Exported as version 3 is, and like it starts each task from the end of the one before.
    'node_modules/p-limit/index.js': `const pLimit = () => {
  const waiting = []
  const next = () => waiting[0]?.().finally(() => (waiting.shift(), next()))
  return (task) => new Promise((resolve) => waiting.push(() => task().then(resolve)) === 1 && next())
}
module.exports = pLimit`,
    'limited.eval.test.ts': `import pLimit from 'p-limit'
import { ollama } from './agents/ollama.js'
import { cases } from './cases.js'
const limit = pLimit(1)
cases({ ollama: (...args) => limit(() => ollama(...args)) }, 4)`,
    'node_modules/plain/index.js': 'exports.cache = typeof require.cache',
    'plain.eval.test.ts': `import { cache } from 'plain'
import { test } from 'vitest-runrecord'
test('loads', ({ expect }) => expect(cache).toBe('object'))`,
  })
  // These have a copy of the framework of their own.
  for (const owner of ['esm-agents', 'cjs-agents', 'inlined-agents']) {
    for (const part of ['package.json', 'dist']) {
      const to = project.path(`node_modules/${owner}/node_modules/ai/${part}`)
      cpSync(join(repo, 'node_modules/ai', part), to, { recursive: true })
    }
  }
  output = (await project.evals(['--exclude', 'mocks/**'])).all
  await close()
  records = project.records()
})

const timed = { started_at_ms: expect.any(Number), duration_ms: expect.toSatisfy((ms) => ms >= 3) }
const unseen = { arguments_received: null, handler_observed: false }
const containing = (text) => expect.toSatisfy((value) => JSON.stringify(value).includes(text), `has "${text}"`)

const handlers = (order) => [
  { ...unseen, duration_ms: null },
  { arguments_received: { order, amount: 42 }, result_raw: `paid 42 for ${order}`, error: null, ...timed },
  { arguments_received: { order, amount: 13 }, error: containing(`declined ${order}`), ...timed },
]
const servers = (order) => [
  { ...unseen, error: containing('amount') },
  { ...unseen, result_raw: containing(`paid 42 for ${order}`), error: null, ...timed },
  { ...unseen, error: containing(`declined ${order}`), ...timed },
]
const ownLoop = (order) => [unseen, { ...unseen, result_raw: containing(`paid 42 for ${order}`) }, unseen]

const agents = {
  anthropic: handlers,
  runTools: handlers,
  runToolsZod: handlers,
  vercel: handlers,
  toolLoopAgent: handlers,
  openaiAgents: handlers,
  langchain: handlers,
  langgraph: handlers,
  mcpStdio: servers,
  mcpHttp: servers,
  mcpInOpenaiAgents: servers,
  bedrockHttp2: ownLoop,
  bedrockHttp1: ownLoop,
  bedrockFetch: ownLoop,
  google: (order) => [
    { result_raw: containing('amount'), answered_by: 'handler' },
    { arguments_received: { order, amount: '42' }, result_raw: { output: `paid 42 for ${order}` }, ...timed },
    { result_raw: { output: `declined ${order}` } },
  ],
  ollama: ownLoop,
}

describe.each([
  ['local', 50, Object.keys(agents)],
  ['esm', 4, Object.keys(agents)],
  ['cjs', 4, Object.keys(agents)],
  ['limited', 4, ['ollama']],
  ['inlined', 4, ['vercel', 'toolLoopAgent']],
])('%s agents, %i cases at once', (file, count, names) => {
  test.each(names)('%s', (name) => {
    for (let n = 0; n < count; n++) {
      const order = `${name}-${n}`
      const record = records[`${file}/${name}/${n}`]
      expect(record, record ? '' : output).toBeDefined()
      // `runTools` passes a handler's error on to its caller.
      const ending = name.startsWith('runTools')
        ? { error: containing(`declined ${order}`), llm_calls: [{ error: null }] }
        : { error: null, final_message: `Done: ${order}`, llm_calls: [{ error: null }, { error: null }] }
      expect(record).toMatchObject({ ...ending, warnings: [], tool_calls: agents[name](order) })
      expect(record.tool_calls.map((call) => call.arguments_raw)).toEqual(sent(order))
    }
  })
})

describe("the user's own tool() gives one entry a call", () => {
  test.each(['as the handler', 'under another name', 'in two frameworks'])('%s', (name) => {
    expect(records[`wrapped/${name}`].tool_calls).toMatchObject(handlers('mug'))
  })

  test('after more parsing, it has the last word', () => {
    const received = records['wrapped/after more parsing'].tool_calls.map((call) => call.arguments_received)
    expect(received).toEqual([null, ...[42, 13].map((amount) => ({ order: 'mug', amount, currency: 'EUR' }))])
  })

  test('around an MCP client', () => {
    expect(records['wrapped/around an MCP client'].tool_calls).toMatchObject([
      { arguments_received: { amount: 'lots' } },
      { arguments_received: { amount: '42' }, result_raw: 'paid 42 for mug', error: null },
      { arguments_received: { amount: '13' }, error: 'declined mug' },
    ])
  })
})

test('other CommonJS packages load as they would without the hooks', () => {
  expect(records['plain/loads'].status).toBe('passed')
})

test('a version that its hook does not fit still runs, with a warning where a handler went unseen', () => {
  const warning = (name) =>
    `This version of ${name} is not one that vitest-runrecord can hook, so what its tool handlers received is not recorded unless you wrap them in tool().`
  expect(records['future/calls tools']).toMatchObject({
    status: 'passed',
    warnings: ['ai', '@openai/agents-core', 'openai'].map(warning),
  })
  expect(records['future/calls none']).toMatchObject({ status: 'passed', warnings: [] })
})
