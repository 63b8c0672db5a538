// Needs MLflow: `mlflow` on PATH, or its path in MLFLOW_BIN.
import { once } from 'node:events'
import { readFileSync } from 'node:fs'
import { createServer, request } from 'node:http'
import { delimiter, dirname, join } from 'node:path'
import { execa } from 'execa'
import { afterAll, beforeAll, expect, test, vi } from 'vitest'
import { writeReport } from '../../reporters/html/write.js'
import { saveReview } from '../../src/store/review.js'
import { grading, many, record, storeRun } from '../analysis/suite.js'
import { cleanEnv, makeProject } from '../support/project.js'

const project = makeProject()
const runs = project.path('eval/runs')
const bin = process.env.MLFLOW_BIN ?? 'mlflow'
let server, url

async function listen(handler) {
  const listening = createServer(handler).listen(0, '127.0.0.1')
  await once(listening, 'listening')
  return listening
}

beforeAll(async () => {
  const probe = await listen(undefined)
  const { port } = probe.address()
  await once(probe.close(), 'close')
  url = `http://127.0.0.1:${port}`
  const env = {
    ...cleanEnv,
    PATH: process.env.MLFLOW_BIN ? dirname(bin) + delimiter + cleanEnv.PATH : cleanEnv.PATH,
    MLFLOW_DISABLE_TELEMETRY: 'true',
    DO_NOT_TRACK: 'true',
    MLFLOW_SERVER_ENABLE_JOB_EXECUTION: 'false',
  }
  const args = `server --host 127.0.0.1 --port ${port} --workers 1 --backend-store-uri sqlite:///mlflow.db`.split(' ')
  // In a group of its own, since the command leaves the serving to a child.
  server = execa(bin, args, { cwd: project.dir, env, extendEnv: false, reject: false, detached: true })
  const ended = server.then(({ message }) => `MLflow did not start. Install it, or set MLFLOW_BIN.\n${message}`)
  const healthy = vi.waitFor(() => fetch(`${url}/health`), { timeout: 280_000, interval: 500 })
  const failure = await Promise.race([ended, healthy.then(() => undefined)])
  if (failure) throw new Error(failure)
})

afterAll(async () => {
  if (server?.pid && server.exitCode === null) process.kill(-server.pid)
  await server
})

async function api(endpoint, body) {
  const init = body && { method: 'POST', body: JSON.stringify(body), headers: { 'content-type': 'application/json' } }
  return (await fetch(`${url}/api/2.0/mlflow/${endpoint}`, init)).json()
}
const runsIn = async ({ experiment_id }) => (await api('runs/search', { experiment_ids: [experiment_id] })).runs
const byKey = (entries) => Object.fromEntries(entries.map(({ key, value }) => [key, value]))
const artifact = (done, path) => fetch(`${url}/get-artifact?run_id=${done.mlflow_run_id}&path=${path}`)
const history = async (done, key) =>
  (await api(`metrics/get-history?run_id=${done.mlflow_run_id}&metric_key=${key}&max_results=9`, undefined)).metrics

async function exported(id, experiment) {
  const { stdout, stderr, exitCode } = await project.cli([
    'export',
    id,
    '--mlflow',
    url,
    '--experiment',
    experiment,
    '--json',
  ])
  expect(exitCode, stderr).toBe(0)
  return JSON.parse(stdout)
}

test('logs parameters, metrics, tables and the report once, and follows a review', async () => {
  const tags = ['../x', 'é:😀', '', 'y'.repeat(300), ...many(200, (at) => `t${at}`)]
  const options = Object.fromEntries(many(150, (at) => [`o${at}`, '語'.repeat(at < 90 ? 7000 : 1)]))
  const cases = [record('a', { tags, gradings: [grading()] }), record('b', { pass: false })]
  const run = storeRun(runs, 'one', cases, { options })
  saveReview(run, { case_id: 'b', comment: 'Too curt' }, 'qa')
  await writeReport(run)
  const done = await exported('one', "team's évals")
  saveReview(run, { case_id: 'a', trial: 1, grader: 'quality', verdict: 'FAIL' }, 'qa')
  expect(await exported('one', "team's évals")).toEqual({ ...done, created: false })

  const [{ info, data }, ...others] = await runsIn(done)
  expect(others).toEqual([])
  expect(info).toMatchObject({ run_name: 'one', status: 'FINISHED' })
  expect([data.params.length, data.metrics.length]).toEqual([done.params, done.metrics])
  expect(byKey(data.params)).toMatchObject({ model: 'agent-1', 'judge/quality/model': 'judge-1' })
  expect(byKey(data.metrics)).toMatchObject({ pass_rate: 0.5, 'judge/quality/mean': 1, 'review/reviewed_cases': 2 })
  for (const key of ['pass_rate', 'errored']) expect(await history(done, key)).toHaveLength(1)
  expect((await (await artifact(done, 'cases.json')).json()).data.map((row) => row.slice(0, 3).join())).toEqual([
    'a,test,PASS',
    'a,quality,PASS',
    'b,test,FAIL',
  ])
  expect((await (await artifact(done, 'review.json')).json()).data).toEqual([
    ['a', 1, 'quality', 'FAIL', null, 'qa'],
    ['b', null, null, null, 'Too curt', 'qa'],
  ])
  expect(await (await artifact(done, 'report.html')).text()).toBe(readFileSync(join(run.dir, 'report.html'), 'utf8'))
})

test.each(['runs/create', 'runs/log-batch', 'cases.json'])('finishes an export that broke at %s', async (step) => {
  const id = step.replace(/\W/, '-')
  storeRun(runs, id, [record('a')])
  // The server does what it is asked, and its answer is lost.
  const proxy = await listen((incoming, outgoing) => {
    const { method, headers } = incoming
    const onAnswer = (answer) => {
      if (incoming.url.endsWith(step)) outgoing.destroy()
      else answer.pipe(outgoing.writeHead(answer.statusCode))
    }
    incoming.pipe(request(url + incoming.url, { method, headers }, onAnswer))
  })
  const broken = await project.cli([
    'export',
    id,
    '--mlflow',
    `http://127.0.0.1:${proxy.address().port}`,
    '--experiment',
    id,
  ])
  proxy.close()
  expect(broken).toMatchObject({ exitCode: 2, stderr: expect.stringContaining('Export again') })

  const done = await exported(id, id)
  expect(done.created).toBe(false)
  expect(await runsIn(done)).toMatchObject([{ info: { status: 'FINISHED' } }])
  expect(await history(done, 'pass_rate')).toHaveLength(1)
})
