import { beforeAll, expect, test } from 'vitest'
import { makeProject } from '../support/project.js'

let records
beforeAll(async () => {
  const project = makeProject({
    'a.eval.test.ts': `import { createOpenAI } from '@ai-sdk/openai'
    import * as agents from '@openai/agents'
    import { generateText, tool } from 'ai'
    import OpenAI from 'openai'
    import { z } from 'zod'
    import { test } from 'vitest-runrecord'
    import { scriptedProvider } from 'vitest-runrecord/testing'
    agents.setTracingDisabled(true)
    const provider = await scriptedProvider([{ toolCalls: [{ name: 'refund', arguments: '{}' }] }, 'Done'])
    const at = { baseURL: provider.url + '/v1', apiKey: 'none' }
    const refund = { needsApproval: true, execute: async () => 'ok' }
    for (const approved of [true, false]) {
      test('ai ' + approved, async ({ run, expect }) => {
        const given = { model: createOpenAI(at).chat('m'), tools: { refund: tool({ inputSchema: z.object({}), ...refund }) } }
        const messages = [{ role: 'user', content: 'Refund me' }]
        const first = await generateText({ ...given, messages })
        const { approvalId } = first.content.find((part) => part.type === 'tool-approval-request')
        const answer = { role: 'tool', content: [{ type: 'tool-approval-response', approvalId, approved, reason: 'Not today' }] }
        await generateText({ ...given, messages: [...messages, ...first.response.messages, answer] })
        expect(run).toHaveNoToolErrors()
      })
      test('agents ' + approved, async ({ run, expect }) => {
        const tools = [agents.tool({ name: 'refund', description: '', parameters: z.object({}), ...refund })]
        const agent = new agents.Agent({ name: 'a', tools, model: new agents.OpenAIChatCompletionsModel(new OpenAI(at), 'm') })
        const { state, interruptions: [asked] } = await agents.run(agent, 'Refund me')
        approved ? state.approve(asked) : state.reject(asked, { message: 'Not today' })
        await agents.run(agent, state)
        expect(run).toHaveNoToolErrors()
      })
    }
    test('forgotten', ({ run }) => void run.agent('Hi', () => new Promise(() => {})))`,
  })
  await project.evals()
  records = project.records()
})

test.for(['ai', 'agents'])('an approval that %s refuses in words of its own is a tool error', (name) => {
  expect(records[`a/${name} true`].error).toBeNull()
  expect(records[`a/${name} false`].error.message).toContain('The call was not approved')
})

test('a case that leaves its agent running is an error that names await', () => {
  expect(records['a/forgotten']).toMatchObject({
    status: 'errored',
    error: { message: expect.stringContaining('await run.agent') },
  })
})
