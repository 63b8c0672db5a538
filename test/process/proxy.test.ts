import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { beforeAll, expect, test } from 'vitest'
import { upstreamsOf } from '../../src/wire/base-urls.js'
import { failures, filesUnder, projectWith } from './project.js'

let project, records
beforeAll(async () => {
  project = projectWith(['proxy'])
  await project.evals()
  records = project.records()
})

test('a Python agent that knows nothing of us gives a record with raw "42"', () => {
  expect(failures(records)).toEqual([])
  expect(Object.keys(records)).toHaveLength(6)
  expect(records['proxy/python']).toMatchObject({
    final_message: 'Refunded.',
    tool_calls: [{ arguments_raw: '{"amount_cents":  "42"}', arguments_verbatim: true, result_sent: 'Refunded 42' }],
    warnings: [],
  })
})

test('a call that the wire and a trace both show counts once, with what each knows', () => {
  expect(records['proxy/with_stream'].cost_usd).toBe(records['proxy/python'].cost_usd)
  expect(records['proxy/with_spans'].tool_calls).toMatchObject([{ arguments_verbatim: true, duration_ms: 5 }])
})

test('the key is in no file', () => {
  const { dir } = project.runs()[0]
  for (const file of filesUnder(dir))
    expect(readFileSync(join(dir, file), 'utf8')).not.toContain('scripted-provider-key')
})

test('a replay answers the command without the provider', async () => {
  const { exitCode } = await project.evals([], { RUNRECORD_MODE: 'replay' })
  expect(exitCode).toBe(0)
  expect(project.records()['proxy/python'].llm_calls.map((call) => call.replayed)).toEqual([true, true])
})

test("a provider's usual address is not put beside one that the user set", () => {
  const upstreams = upstreamsOf(true, { OPENAI_API_BASE: 'http://127.0.0.1:1/v1', OLLAMA_HOST: '127.0.0.1' })
  expect(Object.fromEntries(upstreams.map(([name, url]) => [name, url.href]))).toEqual({
    ANTHROPIC_BASE_URL: 'https://api.anthropic.com/',
    OPENAI_API_BASE: 'http://127.0.0.1:1/v1',
    GOOGLE_GEMINI_BASE_URL: 'https://generativelanguage.googleapis.com/',
    OLLAMA_HOST: 'http://127.0.0.1:11434/',
  })
})
