// A suite whose second run differs from its first in eight ways, one of each kind, and a model that some of them hurt.
import { seededRandom } from '../../src/stats/random.js'
import { scriptedProvider } from '../../src/testing.js'
import { configWith, makeProject } from '../support/project.js'

const agentOf = (isNew, scale) => `import { appendFileSync } from 'node:fs'
import { prompt, tool } from 'vitest-runrecord/agent'
const lookup = tool('lookup', () => appendFileSync('../lookups.log', '.'))
const tools = [
  { name: 'lookup', description: '${isNew ? 'Finds' : 'Gives'} an order.', input_schema: { type: 'object' } },
  { name: 'refund', description: 'Pays.', input_schema: { type: 'object' } },
]
export async function agent(input, customer) {
  const system = \`\${prompt('./support.md')}You serve \${customer} ${isNew ? 'at leisure' : 'at once'}.\`
  const messages = [{ role: 'user', content: input }]
  let paid
  for (;;) {
    const settings = { model: 'claude-${isNew ? 'haiku' : 'sonnet'}-4-5', temperature: ${isNew ? 1 : 0}, max_tokens: 99 }
    const body = JSON.stringify({ ...settings, system, tools, messages })
    const { content, error } = await (await fetch(process.env.MODEL_URL + '/v1/messages', { method: 'POST', body })).json()
    if (error) throw new Error(error.message)
    const call = content.find((block) => block.type === 'tool_use')
    if (!call) return paid
    if (call.name === 'lookup') await lookup(call.input)
    if (call.name === 'refund') paid = call.input.amount * ${scale}
    const result = call.name === 'lookup' ? '${isNew ? 'total: 42.00' : 'total: 4200'}' : 'ok'
    messages.push({ role: 'assistant', content }, { role: 'user', content: [{ type: 'tool_result', tool_use_id: call.id, content: result }] })
  }
}
`

const filesOf = (isNew, cases, scale = '1') => ({
  'support.md': `# Support\n\nBe ${isNew ? 'warm' : 'polite'}.\nAmounts are ${isNew ? 'in dollars' : 'whole cents'}.\n`,
  'agent.ts': agentOf(isNew, scale),
  'shop.eval.test.ts': `import { test } from 'vitest-runrecord'
import { agent } from './agent'
for (let n = 0; n < ${cases}; n++) {
  test.concurrent('c' + n, async ({ run, expect }) => {
    expect(await run.agent('${isNew ? 'Reimburse' : 'Refund'} order ' + n, (input) => agent(input, 'customer' + n))).toBe(4200)
  })
}
`,
})

/** How the model sees each difference, and what `why` should say of it. */
export const DIFFERENCES = {
  tone: [({ system }) => system.includes('warm'), { factor: 'prompt', location: 'support.md:3' }],
  unit: [
    ({ system }) => system.includes('dollars'),
    {
      factor: 'prompt',
      location: 'support.md:4',
      removed: 'Amounts are whole cents.',
      added: 'Amounts are in dollars.',
    },
  ],
  template: [({ system }) => system.includes('leisure'), { factor: 'prompt', location: 'agent.ts:9' }],
  input: [({ input }) => input.includes('Reimburse'), { factor: 'dataset' }],
  model: [
    ({ model }) => model.includes('haiku'),
    { factor: 'model', removed: 'claude-sonnet-4-5', added: 'claude-haiku-4-5' },
  ],
  temperature: [({ body }) => body.temperature === 1, { factor: 'temperature', removed: '0', added: '1' }],
  description: [
    ({ body }) => body.tools[0].description.includes('Finds'),
    { factor: 'tool_schema', added: 'Finds an order.' },
  ],
  result: [
    ({ toolResults }) => toolResults[0].includes('42.00'),
    { factor: 'tool_result', removed: 'total: 4200', added: 'total: 42.00' },
  ],
}

/**
 * Runs the suite before and after the change. The first of `causes` hurts the first `affected` cases, the second the
 * next ones, and each is a list of differences that hurt together. An empty list is a model that got worse.
 */
export async function regressedShop({ causes = [], inCode = false, cases, affected, healthy = 0.02, hurt = 0.8 }) {
  const state = { isNew: false, before: undefined }
  const chances = Array.from({ length: cases }, (_, n) => seededRandom(`${causes} ${n}`))
  const provider = await scriptedProvider(async (request) => {
    const early = await state.before?.(request)
    if (early) return early
    if (request.turn === 0) return { toolCalls: [{ name: 'lookup', arguments: {} }] }
    if (request.turn > 1) return 'Done.'
    const n = Number(/\d+/.exec(request.input)[0])
    const isHurt = state.isNew && causes[Math.floor(n / affected)]?.every((name) => DIFFERENCES[name][0](request))
    return {
      toolCalls: [{ name: 'refund', arguments: { amount: chances[n]() < (isHurt ? hurt : healthy) ? 42 : 4200 } }],
    }
  })
  const project = makeProject(
    { ...filesOf(false, cases), 'vitest.config.ts': configWith("{ tools: { lookup: 'auto' } }") },
    { MODEL_URL: provider.url },
  )
  await project.evals()
  state.isNew = true
  project.write(filesOf(true, cases, inCode ? `(Number(input.split(' ')[2]) < ${affected} ? 100 : 1)` : '1'))
  await project.evals()
  provider.requests.length = 0
  async function why(...flags) {
    const { stdout, stderr, exitCode } = await project.cli(['why', '--json', ...flags])
    if (exitCode !== 0) throw new Error(stderr)
    return JSON.parse(stdout)
  }
  return { project, provider, state, why }
}
