import { existsSync, readFileSync, renameSync, symlinkSync, writeFileSync } from 'node:fs'
import { request } from 'node:http'
import { join } from 'node:path'
import { text } from 'node:stream/consumers'
import { afterAll, beforeAll, expect, test } from 'vitest'
import { startView } from '../../src/view/server.js'
import { newRunsDir, storeRun } from '../report/stored.js'

const SECRET = [{ case_id: 'a', final_message: 'outside text' }]
let [view, runsDir] = []

beforeAll(async () => {
  runsDir = newRunsDir()
  view = await startView({ runsDir, reviewer: 'tester', port: 0 })
})
afterAll(() => view.server.close())

/** Not `fetch`, which would tidy the path and refuse to set Host. */
function ask(path, headers = {}, body?) {
  const options = {
    path,
    method: body ? 'POST' : 'GET',
    headers: { 'content-type': 'application/json', ...headers },
    agent: false,
  }
  return new Promise((resolve, reject) => {
    request(view.url, options, async (reply) => resolve({ status: reply.statusCode, body: await text(reply) }))
      .on('error', reject)
      .end(body && JSON.stringify(body))
  })
}
const listed = async () => JSON.parse((await ask('/api/runs')).body)

test('it listens on loopback, starts without a runs directory, and lists runs as they appear', async () => {
  expect(view.server.address().address).toBe('127.0.0.1')
  expect(await listed()).toEqual({ runs: [], notices: [] })
  storeRun(runsDir, [{ case_id: 'a' }], { run_id: 'one' })
  storeRun(runsDir, [{ case_id: 'a' }], { run_id: 'two', name: 'suite', finish: false })
  expect((await listed()).runs.map(({ key, status }) => `${key} ${status}`)).toEqual([
    'suite/two running',
    'one complete',
  ])
  expect(JSON.parse((await ask('/api/run?run=suite/two')).body).rows).toMatchObject([{ id: 'a' }])
  await expect(startView({ runsDir, reviewer: '', port: view.server.address().port })).rejects.toThrow('it is in use')
})

test('a shard is listed as partial, so that the page does not take it for a baseline', async () => {
  storeRun(runsDir, [{ case_id: 'a' }], { run_id: 'third', shard: { index: 1, count: 3 } })
  expect((await listed()).runs[0]).toMatchObject({ key: 'third', config: { partial: true } })
})

test('it refuses other hosts and origins, and a refused review writes nothing', async () => {
  const run = storeRun(runsDir, [{ case_id: 'a' }], { run_id: 'guarded' })
  const [path, comment] = ['/api/review?run=guarded', { case_id: 'a', comment: 'x' }]
  for (const headers of [
    { host: 'other.test' },
    { host: 'localhost.other.test' },
    { origin: 'http://other.test' },
    { origin: 'http://127.0.0.1:1' },
    { origin: 'null' },
    { 'sec-fetch-site': 'cross-site' },
  ]) {
    expect((await ask('/api/runs', headers)).status).toBe(403)
    expect((await ask(path, headers, comment)).status).toBe(403)
  }
  expect((await ask(path, { 'content-type': 'text/plain' }, comment)).status).toBe(415)
  expect((await ask(path, {}, { case_id: 'a', verdict: 'GOOD' })).status).toBe(400)
  expect((await ask(path, {}, { case_id: 'a', trial: 2, grader: 'test', verdict: 'PASS' })).body).toContain(
    'no such item',
  )
  expect(existsSync(join(run.dir, 'review.yaml'))).toBe(false)
  expect((await ask(path, { origin: view.url.slice(0, -1) }, comment)).status).toBe(200)
})

test('a damaged review is named on the page, and not overwritten', async () => {
  const path = join(storeRun(runsDir, [{ case_id: 'a' }], { run_id: 'damaged' }).dir, 'review.yaml')
  writeFileSync(path, 'labels: [')
  expect(JSON.parse((await ask('/api/run?run=damaged')).body).head.notices).toEqual([
    expect.stringContaining('invalid YAML'),
  ])
  expect((await ask('/api/review?run=damaged', {}, { case_id: 'a', comment: 'x' })).status).toBe(400)
  expect(readFileSync(path, 'utf8')).toBe('labels: [')
})

test('no path or link leads out of the runs directory', async () => {
  const outside = storeRun(join(runsDir, '..'), SECRET, { run_id: 'outside' })
  writeFileSync(join(outside.dir, 'review.yaml'), 'feedback: {a: outside text}')
  symlinkSync(outside.dir, join(runsDir, 'linked'))
  const keys = ['../outside', outside.dir, 'linked']
  for (const finish of [true, false]) {
    for (const part of ['items.jsonl', 'review.yaml', 'cases', 'cases/a', 'cases/a/record.json']) {
      const run = storeRun(runsDir, [{ case_id: 'a' }], { finish, run_id: `link-${keys.length}` })
      if (existsSync(join(run.dir, part))) renameSync(join(run.dir, part), join(run.dir, 'moved'))
      symlinkSync(join(outside.dir, part), join(run.dir, part))
      keys.push(run.id)
    }
  }
  storeRun(runsDir, SECRET, { run_id: 'inside' })
  expect((await ask('/api/case?id=a&run=inside')).body).toContain('outside text')
  for (const key of keys.map(encodeURIComponent)) {
    expect((await ask(`/api/run?run=${key}`)).body, key).not.toContain('outside text')
    expect((await ask(`/api/case?id=a&run=${key}`)).status, key).toBe(400)
    for (const route of ['search', 'review'])
      expect((await ask(`/api/${route}?run=${key}`)).body, key).not.toContain('outside text')
  }
  expect((await ask('/api/case?run=inside&id=../../../outside/cases/a')).body).toBe('')
  expect((await ask('/../outside/items.jsonl')).status).toBe(404)
  expect((await listed()).notices).toContainEqual(expect.stringContaining('link-3/items.jsonl is a link'))
})
