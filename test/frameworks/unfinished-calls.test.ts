import { beforeAll, expect, test } from 'vitest'
import { makeProject } from '../support/project.js'

let records
beforeAll(async () => {
  const project = makeProject({
    'a.eval.test.ts': `import { createOpenAI } from '@ai-sdk/openai'
    import * as agents from '@openai/agents'
    import { generateText, stepCountIs, streamText, tool } from 'ai'
    import { Command, MemorySaver } from '@langchain/langgraph'
    import { ChatOpenAI } from '@langchain/openai'
    import * as langchain from 'langchain'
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
      test('langchain ' + approved, async ({ run, expect }) => {
        const agent = langchain.createAgent({
          model: new ChatOpenAI({ model: 'm', apiKey: 'none', configuration: at }),
          tools: [langchain.tool(refund.execute, { name: 'refund', schema: z.object({}) })],
          checkpointer: new MemorySaver(),
          middleware: [langchain.humanInTheLoopMiddleware({ interruptOn: { refund: true } })],
        })
        const thread = { configurable: { thread_id: '1' } }
        await agent.invoke({ messages: ['Refund me'] }, thread)
        const decision = approved ? { type: 'approve' } : { type: 'reject', message: 'The call was not approved today' }
        await agent.invoke(new Command({ resume: { decisions: [decision] } }), thread)
        expect(run).toHaveNoToolErrors()
      })
    }
    const asking = { model: createOpenAI(at).chat('m'), prompt: 'Refund me', stopWhen: stepCountIs(2) }
    test('invalid', async ({ run, expect }) => {
      await generateText({ ...asking, tools: { refund: tool({ inputSchema: z.object({ id: z.string() }), execute: refund.execute }) } })
      expect(run).toHaveNoToolErrors()
    })
    test('unparsed', async ({ run, expect }) => {
      const tools = [{ type: 'function', function: { name: 'refund', parameters: {}, parse() { throw new Error('No id') }, function: refund.execute } }]
      await new OpenAI(at).chat.completions.runTools({ model: 'm', messages: [{ role: 'user', content: 'Hi' }], tools }).done()
      expect(run).toHaveNoToolErrors()
    })
    test('unread', async ({ run, expect }) => {
      await run.agent('Hi', async () => {
        await generateText({ ...asking, prompt: [{ role: 'assistant', content: 'Hello' }, { role: 'user', content: 'Hi' }] })
        return streamText(asking)
      })
      expect(run).not.toHaveCalledTool('refund')
    })
    test('forgotten', ({ run }) => void run.agent('Hi', () => new Promise(() => {})))`,
  })
  await project.evals()
  records = project.records()
})

test.for(['ai', 'agents', 'langchain'])('an approval that %s refuses in words of its own is a tool error', (name) => {
  expect(records[`a/${name} true`].error).toBeNull()
  expect(records[`a/${name} false`].error.message).toContain('The call was not approved')
})

test('a case that leaves its agent running is an error that names await', () => {
  expect(records['a/forgotten']).toMatchObject({
    status: 'errored',
    error: { message: expect.stringContaining('await run.agent') },
  })
})

test('a call that the framework rejects is a tool error, also where the protocol cannot mark one', () => {
  expect(records['a/invalid'].error.message).toMatch(/failed: .*Invalid input for tool refund/)
  expect(records['a/unparsed'].error.message).toContain('failed: No id')
})

test('a stream that the agent returned, and nobody read, hides what its model asks for', () => {
  expect(records['a/unread'].status).toBe('failed')
})
