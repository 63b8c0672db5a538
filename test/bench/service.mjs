// What being a service adds to a Node server's model call. The server times its own calls, with and without us.
import { execFileSync } from 'node:child_process'
import { mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { PROMPT } from './contenders.mjs'
import { cleanEnv, interleaved, measure, median, report, withProvider } from './measure.mjs'

const FILES = {
  'package.json': '{ "type": "module" }',
  'prompt.md': PROMPT,
  'vitest.config.ts': `import { evals } from 'vitest-runrecord/plugin'
export default { plugins: [evals({ report: false, timeout: 300_000 })] }`,
  'calls.mjs': `import { readFileSync } from 'node:fs'
import Anthropic from '@anthropic-ai/sdk'
const client = new Anthropic({ baseURL: process.env.MODEL_URL, apiKey: 'bench' })
const system = readFileSync('prompt.md', 'utf8')
export async function timeCalls() {
  const times = []
  for (let n = 0; n < 400; n++) {
    const began = performance.now()
    await client.messages.stream({ model: 'claude-haiku-4-5', max_tokens: 100, system, messages: [{ role: 'user', content: 'A-' + n }] }).finalMessage()
    times.push(performance.now() - began)
  }
  return JSON.stringify(times.slice(100))
}`,
  'alone.mjs': "import { timeCalls } from './calls.mjs'\nconsole.log(await timeCalls())",
  'server.mjs': `import { createServer } from 'node:http'
import { timeCalls } from './calls.mjs'
createServer(async (_, response) => response.end(await timeCalls())).listen(process.env.PORT, '127.0.0.1')`,
  'a.eval.test.ts': `import { writeFileSync } from 'node:fs'
import { service, test } from 'vitest-runrecord'
const app = service('node', ['server.mjs'])
test('calls', async ({ run, expect }) => {
  writeFileSync('times.json', await run.agent('Go', () => fetch(app.url).then((reply) => reply.text())))
  expect(run.record.llm_calls).toHaveLength(400)
})`,
}

export async function service(rounds = 5) {
  const cwd = join(import.meta.dirname, '.work/service')
  rmSync(cwd, { recursive: true, force: true })
  mkdirSync(cwd, { recursive: true })
  for (const [file, text] of Object.entries(FILES)) writeFileSync(join(cwd, file), text)
  const args = [join(import.meta.dirname, 'node_modules/vitest/vitest.mjs'), 'run', '--project', 'evals']
  await withProvider(0, async (env) => {
    const results = await interleaved(rounds, {
      alone: () =>
        median(JSON.parse(execFileSync(process.execPath, ['alone.mjs'], { cwd, env: { ...cleanEnv, ...env } }))),
      async served() {
        await measure({ cwd, args }, env)
        return median(JSON.parse(readFileSync(join(cwd, 'times.json'), 'utf8')))
      },
    })
    report(
      'A Node service: added to a model call',
      results.map(({ alone, served }) => served - alone),
      { most: 5, unit: ' ms', note: `alone ${median(results.map(({ alone }) => alone)).toFixed(1)} ms` },
    )
  })
}
