// Each client, from each place that a call can be made from, 20 cases at once: live, and then in replay.
import { cpSync } from 'node:fs'
import { expect, test } from 'vitest'
import { scriptedProvider } from '../../src/testing.js'
import { configWith, makeProject } from '../support/project.js'

/** Where a call cannot be tied to one case, or the worker cannot be asked. In a pool, it can if no other case uses it. */
const GAPS = { blocked: 'other_process', batch: 'unattributed_call', pool: 'unattributed_call' }
const toolOf = (text) => text.replace(/\W+/g, '_')

test('a call is in the right record or is a gap there, and in replay none reaches the provider', async () => {
  const provider = await scriptedProvider(({ input }) =>
    input === 'fetch: hello' ? 'Hello' : { delayMs: 20, toolCalls: [{ name: toolOf(input), arguments: '{}' }] },
  )
  const config = configWith('', "{ maxConcurrency: 20, globalSetup: 'global.mjs' }")
  const project = makeProject({ 'vitest.config.ts': config }, { MODEL_URL: provider.url })
  cpSync(new URL('fixtures/matrix', import.meta.url), project.dir, { recursive: true })

  const live = await project.evals()
  const records = Object.values(project.records())
  expect([live.exitCode, records.length, provider.requests.length], live.all).toEqual([0, 77, 154])
  const gapped = new Set()
  for (const { input, output, tool_calls, gaps } of records) {
    const gap = GAPS[input.split(': ')[1]]
    const isGap = gap && !(input.endsWith('pool') && tool_calls.length > 0)
    expect(output).toBe(toolOf(input))
    expect([input, tool_calls.map(({ name }) => name)]).toEqual([input, isGap ? [] : [toolOf(input)]])
    if (isGap || !gap) expect([input, gaps.map(({ kind }) => kind)]).toEqual([input, isGap ? [gap] : []])
    if (gap) gapped.add(input)
  }

  await project.evals([], { RUNRECORD_MODE: 'replay' })
  expect(provider.requests).toHaveLength(154)
  for (const { input, output, status, llm_calls } of Object.values(project.records())) {
    if (gapped.has(input) && !input.endsWith('pool')) expect([input, status]).toEqual([input, 'errored'])
    if (!gapped.has(input))
      expect([output, llm_calls.map((call) => call.replayed)]).toEqual([toolOf(input), [true, true]])
  }
  await provider.close()
})
