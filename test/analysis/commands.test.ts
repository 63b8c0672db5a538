import { rmSync, symlinkSync } from 'node:fs'
import { createServer } from 'node:http'
import { join } from 'node:path'
import { expect, onTestFinished, test } from 'vitest'
import { sha256 } from '../../src/json/hash.js'
import { addNoiseFloor } from '../../src/store/noise.js'
import { makeProject, repo } from '../support/project.js'
import { grading, many, record, storeRun } from './suite.js'

const project = makeProject({ 'quality.md': '---\nname: quality\nmodel: openai:judge-1\n---\nBe lenient.\n' })
const runsDir = project.path('eval/runs')
const suite = (rubric, passes, answer) =>
  many(20, (at) => {
    const pass = at < passes
    return record(`c${at}`, { pass, input: 'Help', final_message: answer(at), gradings: [grading({ rubric, pass })] })
  })
storeRun(
  runsDir,
  'monday',
  suite('Be strict.', 10, (at) => (at < 18 ? 'SOUND' : 'unsound')),
)
storeRun(
  runsDir,
  'tuesday',
  suite('Be lenient.', 19, () => 'SOUND'),
)
storeRun(runsDir, 'filtered', [record('c0')], { partial: true })

test('diff takes the last two comparable runs, and quotes the noise floor', async () => {
  const floor = { churn: 0.02, shift: 0.01, probe_shifts: [], items: 20, repeats: 3, source: 'run:monday' }
  addNoiseFloor(runsDir, { judge: 'quality', grader_sha256: sha256('Be lenient.'), ...floor })
  const { stdout, exitCode } = await project.cli(['diff', '--format', 'markdown'])
  expect(exitCode).toBe(0)
  expect(stdout).toMatch(/^### Evals: monday → tuesday\n\n.*The suspect is the judge/)
  expect(stdout).toContain('churn 2.0% and shift 1.0 points on 20 items; this change is above it')
})

test("diff --rescore splits the change, with the newer run's rubric file", async () => {
  let calls = 0
  const server = createServer({ keepAliveTimeout: 0 }, async (request, response) => {
    const verdict = Buffer.concat(await request.toArray()).includes('SOUND') ? 'PASS' : 'FAIL'
    const message = { role: 'assistant', content: JSON.stringify({ verdict, evidence: 'Read it.' }) }
    calls++
    response.setHeader('content-type', 'application/json')
    response.end(JSON.stringify({ model: 'judge-1', choices: [{ index: 0, message, finish_reason: 'stop' }] }))
  })
  await new Promise((listening) => server.listen(0, '127.0.0.1', listening))
  onTestFinished(() => server.close())
  const env = { OPENAI_API_KEY: 'dummy', OPENAI_BASE_URL: `http://127.0.0.1:${server.address().port}/v1` }
  const { stdout, all } = await project.cli(['diff', '--rescore', '--json'], env, { cwd: project.path('eval') })
  expect(stdout, all).not.toBe('')
  expect(JSON.parse(stdout).splits).toMatchObject([
    {
      grader: 'quality',
      total: { change: 0.45 },
      judge_share: { change: 0.4 },
      agent_share: { change: 0.05 },
      blames: 'judge',
    },
  ])
  expect(calls).toBe(20)
})

test('trend marks its first row against the run before, and leaves filtered runs out', async () => {
  const { stdout } = await project.cli(['trend', '--limit', '1'])
  expect(stdout.split('\n').slice(1)).toEqual([
    expect.stringMatching(/^tuesday .* 95.0%/),
    expect.stringContaining('↳ judge:'),
  ])
})

test('sql prints rows, and prune what it would do', async () => {
  const [sql, prune] = await Promise.all([
    project.cli(['sql', 'select run_id, passed from runs where not partial order by started_at', '--json']),
    project.cli(['prune', '--drop-after', '0', '--dry-run']),
  ])
  expect(JSON.parse(sql.stdout)).toEqual([
    { run_id: 'monday', passed: 10 },
    { run_id: 'tuesday', passed: 19 },
  ])
  expect(prune.stdout).toMatch(/^tuesday +0 +drop +20 .*nothing was changed/ms)
})

test('sql without DuckDB says how to install it', async () => {
  const bare = makeProject()
  rmSync(join(bare.dir, '../node_modules'))
  for (const name of ['zod', 'picocolors']) {
    symlinkSync(join(repo, 'node_modules', name), bare.path(`node_modules/${name}`))
  }
  expect(await bare.cli(['sql', 'select 1'])).toMatchObject({
    exitCode: 2,
    stderr: 'runrecord: `runrecord sql` needs DuckDB. Install it: npm install --save-dev @duckdb/node-api',
  })
})
