// An agent does with us what it does without us.
import { existsSync } from 'node:fs'
import { expect, test } from 'vitest'
import { failures } from '../process/project.js'
import { configWith, makeProject } from '../support/project.js'
import { hasEnded, until } from '../support/until.js'

const CASES = `
import { test } from 'vitest-runrecord'
import { scriptedProvider } from 'vitest-runrecord/testing'
const provider = await scriptedProvider(({ model }) =>
  model === 'busy' ? { status: 429, headers: { 'retry-after': new Date(Date.now() + 4000).toUTCString() } } : 'Hello')
const ask = (model) => fetch(provider.url + '/v1/chat/completions', { method: 'POST', body: JSON.stringify({ model, messages: [] }) })
// As in jsdom.
delete globalThis.ReadableStream
async function readIntoOwnBuffer(response) {
  const reader = response.body.getReader({ mode: 'byob' })
  let text = ''
  for (let read; !(read = await reader.read(new Uint8Array(64))).done; ) text += Buffer.from(read.value)
  return text
}
test('byob', async ({ expect }) => expect(await readIntoOwnBuffer(await ask('m'))).toContain('Hello'))
test('wrapped fetch', async ({ expect }) => {
  const inner = fetch
  globalThis.fetch = (...args) => inner(...args)
  expect(await readIntoOwnBuffer(await ask('m'))).toContain('Hello')
})
test('fallback', async () => { await ask('busy'); await (await ask('spare')).text() })
test('next', () => {})`

test('in a vm pool without streams, replies are read, a fallback goes out, and Retry-After may be a date', async () => {
  const project = makeProject({
    'vitest.config.ts': configWith('', "{ pool: 'vmThreads' }"),
    'a.eval.test.ts': CASES,
  })
  await project.evals()
  const records = project.records()
  expect(failures(records)).toEqual([])
  for (const id of ['a/byob', 'a/wrapped fetch']) expect(records[id].llm_calls).toMatchObject([{ text: 'Hello' }])
  const [limited, spare] = records['a/fallback'].llm_calls
  expect(spare.started_at_ms - limited.started_at_ms - limited.duration_ms).toBeLessThan(2500)
  expect(Date.parse(records['a/next'].started_at) - Date.parse(records['a/fallback'].started_at)).toBeGreaterThan(2500)
})

test('a handler that runs just after SIGTERM is in the record', async () => {
  const project = makeProject({
    'a.eval.test.ts': `import { existsSync, writeFileSync } from 'node:fs'
      import { test, tool } from 'vitest-runrecord'
      const refund = tool('issue_refund', ({ order }) => writeFileSync(order, ''))
      const block = (ms) => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, ms)
      test('refunds', async () => {
        writeFileSync('worker.pid', String(process.pid))
        refund({ order: 'before' })
        for (let waited = 0; waited < 3000 && !existsSync('signalled'); waited++) block(10)
        block(500)
        refund({ order: 'after' })
        await new Promise((done) => setTimeout(done, 20_000))
      })`,
  })
  const vitest = project.evals()
  await until(() => existsSync(project.path('before')))
  vitest.kill('SIGTERM')
  project.write({ signalled: '' })
  await vitest
  await until(() => hasEnded(Number(project.read('worker.pid'))))
  const ran = ['before', 'after'].filter((order) => existsSync(project.path(order)))
  expect(project.records()['a/refunds'].tool_calls.map((call) => call.arguments_received.order)).toEqual(ran)
})
