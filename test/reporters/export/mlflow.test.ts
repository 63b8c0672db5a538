// A stand-in server, for batching and failures. test/mlflow runs against the real one.
import { once } from 'node:events'
import { createServer } from 'node:http'
import { text } from 'node:stream/consumers'
import { expect, onTestFinished, test } from 'vitest'
import { Mlflow } from '../../../reporters/export/mlflow/client.js'
import { metricsOf } from '../../../reporters/export/mlflow/content.js'
import { exportToMlflow } from '../../../reporters/export/mlflow/export.js'
import { keyOf } from '../../../reporters/export/mlflow/limits.js'
import { blankLlmCall } from '../../../src/record/blank.js'
import { many, record, scratchRuns, storeRun } from '../../analysis/suite.js'

const options = Object.fromEntries(many(150, (at) => [`o${at}`, '語'.repeat(at < 90 ? 7000 : 1)]))
const run = storeRun(scratchRuns(), 'one', [record('a', { tags: many(200, (at) => `tag:${at}`) })], { options })

/** `fault` may answer a request in the server's place, as `[status, body, headers]`. */
async function serve(fault = (_) => undefined, artifact_uri = 'mlflow-artifacts:/1/r/artifacts') {
  const requests = []
  const runs = []
  const server = createServer({ keepAliveTimeout: 0 }, async (request, response) => {
    const raw = await text(request)
    const endpoint = request.url.replace(/^\/prefix\/api\/2.0\/mlflow\/|\?.*/g, '')
    const body = request.method === 'POST' ? JSON.parse(raw) : {}
    requests.push({ endpoint, body, bytes: Buffer.byteLength(raw), auth: request.headers.authorization })
    if (endpoint === 'runs/create') runs.push({ info: { run_id: 'r', artifact_uri } })
    const [status, reply, headers] = fault(endpoint) ?? [
      200,
      { experiment: { experiment_id: '1' }, runs, run: runs[0] },
    ]
    response.writeHead(status, headers).end(typeof reply === 'string' ? reply : JSON.stringify(reply))
  }).listen(0, '127.0.0.1')
  await once(server, 'listening')
  onTestFinished(() => void server.close())
  const url = `http://127.0.0.1:${server.address().port}/prefix/`
  return { requests, runs, server, url, send: (env = {}) => exportToMlflow(run, new Mlflow(url, env), 'evals') }
}

test('every request is within the limits, and nothing is lost', async () => {
  const { requests, send } = await serve()
  const done = await send({ MLFLOW_TRACKING_TOKEN: 'abc' })
  for (const [kind, most] of Object.entries({ params: 100, metrics: 1000 })) {
    const sent = requests.flatMap(({ body }) => (body[kind] ? [body[kind]] : []))
    expect(sent.length).toBeGreaterThan(1)
    expect(Math.max(...sent.map((batch) => batch.length))).toBeLessThanOrEqual(most)
    expect(new Set(sent.flat().map(({ key }) => key)).size).toBe(done[kind])
    expect(sent.flat().filter(({ key, value }) => !/^[\w./ -]{1,250}$/.test(key) || value.length > 6000)).toEqual([])
  }
  expect(Math.max(...requests.map(({ bytes }) => bytes))).toBeLessThanOrEqual(1e6)
  expect(new Set(requests.map(({ auth }) => auth))).toEqual(new Set(['Bearer abc']))
})

test("the cost of the test's own calls is a metric", () => {
  const test_calls = [blankLlmCall({ cost_usd: 0.25 })]
  const talked = storeRun(scratchRuns(), 'talked', [{ ...record('a'), test_calls }])
  expect(metricsOf(talked, undefined)).toContainEqual({ key: 'test_cost_usd', value: 0.25 })
})

test('names that MLflow would refuse get distinct keys', () => {
  const keys = ['a:b', 'a/b', 'a_b', '..', '', 'x'.repeat(300), 'x'.repeat(301)].map((name) => keyOf('tag', name, 'n'))
  expect(new Set(keys).size).toBe(7)
  for (const key of keys) expect(key).toMatch(/^tag\/[\w-]{1,200}\/n$/)
})

test('a busy server is asked again, but never to make a second run', async () => {
  const busy = new Set(['runs/create', 'runs/log-batch'])
  const { runs, send } = await serve((endpoint) => (busy.delete(endpoint) ? [503, 'busy'] : undefined))
  await expect(send()).rejects.toThrow('HTTP 503. Export again to finish')
  expect(await send()).toMatchObject({ created: false, artifacts: ['cases.json', 'summary.yaml'] })
  expect([runs.length, busy.size]).toEqual([1, 0])
})

test.each([
  [[401, { message: 'bad pass-w0rd-1' }], /\(bad \[redacted\]\). Check MLFLOW_TRACKING_TOKEN/],
  [[302, '', { location: '/login' }], /address that it redirects to/],
  [[200, '<html>'], /address of a tracking server/],
  [[200, { experiment: { lifecycle_stage: 'deleted' } }], /"evals" was deleted/],
])('explains the answer %j', async (answer, message) => {
  const { send, requests } = await serve(() => answer)
  await expect(send({ MLFLOW_TRACKING_USERNAME: 'me', MLFLOW_TRACKING_PASSWORD: 'pass-w0rd-1' })).rejects.toThrow(
    message,
  )
  expect(requests.map(({ auth }) => auth)).toEqual([`Basic ${btoa('me:pass-w0rd-1')}`])
})

test('explains a server that hangs up, a bad address, and artifacts out of reach', async () => {
  const { send, server, url } = await serve()
  server.on('connection', (socket) => socket.destroy())
  await expect(send()).rejects.toThrow('Cannot reach MLflow at http://127.0.0.1')
  expect(() => new Mlflow('./mlruns', {})).toThrow('http or https address')
  expect(() => new Mlflow(url.replace('//', '//me:pw@'), {})).toThrow('Take the credentials out')
  const direct = await serve(undefined, 's3://bucket/1/r/artifacts')
  expect(await direct.send()).toMatchObject({ artifacts: [], warnings: [expect.stringContaining('--serve-artifacts')] })
})
