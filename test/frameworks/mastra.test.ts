// Mastra needs Node 22, so it is no dependency. Install @mastra/core anywhere, and name that folder in RUNRECORD_MASTRA.
import { existsSync, symlinkSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { configWith } from '../support/project.js'
import { openShop } from './shop.js'

const installed = process.env.RUNRECORD_MASTRA

const cases = `import { createOpenAI } from '@ai-sdk/openai'
import { Agent } from '@mastra/core/agent'
import { createTool } from '@mastra/core/tools'
import { tool } from 'ai'
import { test } from 'vitest-runrecord'
import { about, model, refund, schema, url } from './agents/refund.js'
const chat = createOpenAI({ baseURL: url + '/v1', apiKey: 'unused' }).chat(model)
const given = { description: about.description, inputSchema: schema, execute: refund }
const agents = [createTool({ id: 'pay-back', ...given }), tool(given)].map((refund) =>
  new Agent({ id: 'support', name: 'support', instructions: 'Help', model: chat, tools: { refund } }))
for (let n = 0; n < 50; n++) {
  const way = ['replay', 'deny', 'mock'][n % 3]
  if (process.env.RECORD && way !== 'replay') continue
  test.concurrent(String(n), process.env.RECORD || way === 'mock' ? {} : { tools: { refund: way } }, async ({ run }) => {
    if (way === 'mock') run.mockTool('refund', ({ order }) => 'mocked ' + order)
    await run.agent('order-' + n, async (input) => (await agents[Number(n % 4 > 1)][n % 2 ? 'stream' : 'generate'](input)).text)
  })
}`

test.skipIf(!installed)("Mastra's handlers are recorded, and none runs where it is controlled", async () => {
  const { project, close } = await openShop({
    'vitest.config.ts': configWith(`{ include: ['m.eval.test.ts'] }`, '{ maxConcurrency: 50 }'),
    'm.eval.test.ts': cases,
  })
  symlinkSync(join(installed, 'node_modules/@mastra'), project.path('node_modules/@mastra'))
  const quiet = { MASTRA_TELEMETRY_DISABLED: '1' }
  await project.evals([], { ...quiet, RECORD: '1' })
  const live = project.records()
  const { all } = await project.evals([], { ...quiet, HANDLER_LOG: 'ran.log' })
  await close()
  const records = project.records()

  expect(existsSync(project.path('ran.log'))).toBe(false)
  for (let n = 0; n < 50; n++) {
    const order = `order-${n}`
    const paid = { result_raw: `paid 42 for ${order}`, arguments_received: { order, amount: 42 } }
    const declined = { error: `declined ${order}` }
    const expected = [
      [{ ...paid, answered_by: 'recording' }, declined],
      [{ answered_by: 'denial' }, { answered_by: 'denial' }],
      [{ ...paid, answered_by: 'mock', result_raw: `mocked ${order}` }, {}],
    ][n % 3]
    expect(records[`m/${n}`], all.slice(-3000)).toMatchObject({
      error: null,
      tool_calls: [{ handler_observed: false }, ...expected],
    })
    if (n % 3 === 0)
      expect(live[`m/${n}`].tool_calls).toMatchObject([{}, { ...paid, answered_by: 'handler' }, declined])
  }
})
