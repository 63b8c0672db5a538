import { spawnSync } from 'node:child_process'
import { existsSync, readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { beforeAll, describe, expect, test } from 'vitest'
import { Attempt } from '../../../src/attempt/attempt.js'
import { rootScope } from '../../../src/attempt/scope.js'
import { readService } from '../../../src/process/service/options.js'
import { portFor } from '../../../src/process/service/server.js'
import { TurnTaking } from '../../../src/process/service/turn-taking.js'
import { Visits } from '../../../src/process/service/visits.js'
import { RunReader } from '../../../src/store/open-run.js'
import { configWith, HELD_LIMITS, makeProject } from '../../support/project.js'
import { failures } from '../project.js'

const hasPython = spawnSync('python3', ['-V']).status === 0
const fixtures = join(import.meta.dirname, 'fixtures')
let project, run, output, live, replayed

beforeAll(async () => {
  const names = readdirSync(fixtures).filter((name) => hasPython || !name.startsWith('python'))
  project = makeProject({
    ...Object.fromEntries(names.map((name) => [name, readFileSync(join(fixtures, name))])),
    'package.json': '{ "type": "module", "scripts": { "start": "node server.mjs" } }',
    '.npmrc': 'update-notifier=false',
    'vitest.config.ts': configWith('{}', '{ maxConcurrency: 50, maxWorkers: 1 }'),
  })
  output = (await project.evals([], HELD_LIMITS)).all
  ;[run, live] = [project.runs()[0], project.records()]
  await project.evals([], { ...HELD_LIMITS, RUNRECORD_MODE: 'replay' })
  replayed = project.records()
})

const under = (records, start) => Object.fromEntries(Object.entries(records).filter(([id]) => id.startsWith(start)))

function expectOwnCalls(start, count) {
  for (const [records, isReplayed] of [
    [live, false],
    [replayed, true],
  ]) {
    expect(failures(under(records, start))).toEqual([])
    const cases = Object.values(under(records, start))
    expect(cases).toHaveLength(count)
    for (const { input, llm_calls, tool_calls, gaps, output } of cases) {
      expect(llm_calls.map((call) => call.replayed)).toEqual([isReplayed, isReplayed])
      expect(tool_calls.map((call) => call.arguments_parsed)).toEqual([{ order: input }])
      expect([gaps, llm_calls[1].text]).toEqual([[], output])
      expect(output).toContain(input)
    }
  }
}

describe('a Node server, through a shell and npm', () => {
  test('50 concurrent cases each hold only their own calls, also in a replay', () => expectOwnCalls('node/many', 50))

  test('its handlers are recorded, mocked, denied and replayed', () => {
    const ids = ['many 1', 'many 5', 'denied', 'recorded', 'wrapped'].map((id) => `node/${id}`)
    expect(failures(ids.flatMap((id) => [live[id], replayed[id]]))).toEqual([])
    expect(ids.map((id) => live[id].tool_calls)).toMatchObject([
      [{ answered_by: 'handler', arguments_received: { order: 'N-1.' }, result_raw: { paid: 'N-1.' } }],
      [{ answered_by: 'mock', result_raw: { mocked: 'N-5.' } }],
      [{ answered_by: 'denial' }],
      [{ answered_by: 'handler' }],
      [
        { answered_by: 'handler', result_raw: 4 },
        { answered_by: 'mock', result_raw: 7 },
      ],
    ])
    expect(replayed['node/recorded'].tool_calls).toMatchObject([{ answered_by: 'recording' }])
  })

  test('behind a loader, its MCP tools are controlled and its LangGraph handoffs are recorded', () => {
    const seen = (records, id) => {
      const { output, tool_calls, handoffs } = records[`node/graph/${id}`]
      expect(handoffs).toMatchObject([{ from: 'triage', to: 'refunds' }])
      return [output, ...tool_calls.map((call) => call.answered_by)]
    }
    expect(seen(live, 'denied')).toEqual([expect.stringContaining('not allowed'), 'denial'])
    expect(seen(live, 'mocked')).toEqual(['pretended', 'mock'])
    expect(seen(live, 'recorded')).toEqual(['paid 1', 'handler'])
    expect(seen(replayed, 'recorded')).toEqual(['paid 1', 'recording'])
    expect(live['node/graph/namesake'].error.message).toContain('out of reach')
  })

  test('its threads, prompts and scripts are in the record', () => {
    const { threads, llm_calls, tool_calls, prompts, sources } = live['node/recorded']
    expect(threads).toMatchObject([{ id: '1', label: 'refunds', duration_ms: expect.any(Number) }])
    expect([...llm_calls, ...tool_calls].map((call) => call.thread_id)).toEqual(['1', '1', '1'])
    expect(prompts).toMatchObject([{ ref: 'support.md' }])
    expect(sources).toHaveProperty(['start.sh'])
  })

  test("its calls, and a child process's, are in the turn that caused them", () => {
    for (const record of [live['node/turns'], replayed['node/turns']]) {
      expect(failures([record])).toEqual([])
      expect(record.turns.map((turn) => turn.llm_calls)).toEqual([[0, 1], [2, 3], [4]])
    }
  })

  test('a request carries traceparent and nothing else of ours, and can be upgraded', () =>
    expect(failures([live['node/headers'], live['node/upgrade']])).toEqual([]))

  test('its log is kept without the key, and its process is gone', () => {
    const folder = join(run.dir, 'services')
    const logs = readdirSync(folder).map((name) => readFileSync(join(folder, name), 'utf8'))
    const [, pid, key] = /pid (\d+) has (.*)/.exec(logs.join(''))
    expect(key).toBe('[redacted]')
    expect(spawnSync('ps', ['-o', 'stat=', '-p', pid], { encoding: 'utf8' }).stdout).not.toMatch(/^\s*[^Z\s]/)
  })

  test('a death, or a failure to start, errors the cases that use it', () => {
    const death = /exited with code 3\.\nThe end of its log:\n {2}Out of luck\nLog: /
    for (const [id, message] of [
      ['dies/first', death],
      ['dies/later', death],
      ['never/ready', /not ready after 100 ms: nothing listened on port/],
      ['never/started', /Cannot start "no-such-program"/],
    ])
      expect(live[`node/${id}`]).toMatchObject({
        status: 'errored',
        error: { message: expect.stringMatching(message) },
      })
    expect(live['node/dies/unrelated'].status).toBe('passed')
  })

  test('a re-score does not start it', async () => {
    const { dir } = JSON.parse((await project.cli(['rescore', run.id, '--json'], HELD_LIMITS)).stdout)
    const again = project.records(new RunReader(dir))
    expect(failures(under(again, 'node/many'))).toEqual([])
    expect(again['node/outside a turn']).toMatchObject({
      status: 'errored',
      warnings: [expect.stringContaining('does not start a service')],
    })
    expect(existsSync(join(dir, 'services'))).toBe(false)
  })
})

describe.skipIf(!hasPython)(hasPython ? 'a Python server' : 'a Python server (needs python3 on the PATH)', () => {
  test('50 concurrent cases each hold only their own calls, by traceparent', () => {
    expectOwnCalls('python/traced', 50)
    expect(live['python/traced/many 1']).toMatchObject({ warnings: [], sources: { 'app.py': expect.any(String) } })
  })

  test('without traceparent its cases take turns, and the summary says why', () => {
    expectOwnCalls('python/untraced', 12)
    expect(output).toMatch(/Warning .*"python3 app.py" does not pass the traceparent header on .* take turns/)
    expect(output).not.toMatch(/expected (?:true|false) to be/)
    expect(live['python/queue/quick'].status).toBe('passed')
  })

  test('a tool that must not run there stops the call that offers it', () =>
    expect(live['python/queue/denied']).toMatchObject({ status: 'errored', tool_calls: [] }))

  test('spans join their own case', () => {
    for (const name of ['one', 'two'])
      expect(live[`python/spans/${name}`]).toMatchObject({
        gaps: [],
        llm_calls: [{ model: 'm' }],
        tool_calls: [{ name }],
      })
  })

  test('calls that do not reach us are a gap', () => {
    expect(live['python/around/the proxy'].gaps[0].detail).toContain('no model call through our proxy')
    expect(live['python/spans/cut'].gaps[0].detail).toContain('sent no spans')
    expect(live['python/deployed/unseen'].gaps[0].detail).toContain('Have it send its spans')
    expect(replayed['python/deployed/unseen'].error.message).toContain('cannot be replayed')
  })
})

test('a call without traceparent is never given to one of several cases', async () => {
  const visits = new Visits()
  const [one, two] = ['first', 'second'].map((input) => rootScope(new Attempt({ input })))
  const ownerOf = (header?, body = '') => visits.ownerOf(header, Buffer.from(body)).context
  const first = visits.add(one, undefined)
  expect(ownerOf()).toBe(one)
  await one.attempt.cleanups[0]()
  const second = visits.add(two, 'not a traceparent')
  expect(ownerOf()).toEqual([one, two])
  expect([ownerOf(second.traceparent), ownerOf(first.traceparent)]).toEqual([two, []])
  visits.open.delete(first)
  expect([ownerOf(), ownerOf(undefined, 'about the first')]).toEqual([two, [two]])
  visits.add(undefined, undefined)
  expect(ownerOf()).toBeUndefined()
})

test('cases take turns again once a call lacks traceparent', async () => {
  const turns = new TurnTaking(() => false)
  const entered = []
  const enter = (name) => turns.enter().then((leave) => entered.push(name) && leave)
  const leaveFirst = await enter('first')
  const together = Promise.all([enter('a'), enter('b')])
  turns.note(true)
  leaveFirst()
  const [leaveA, leaveB] = await together
  turns.note(false)
  const last = enter('last')
  leaveA()
  await new Promise(setImmediate)
  expect(entered).toEqual(['first', 'a', 'b'])
  leaveB()
  await last
})

test("a server's port is none that the system could give away before the server listens", async () => {
  for (let round = 0; round < 5; round++) expect(await portFor(readService('node'))).toBeLessThan(32_768)
})

test.for([
  [['node', 'app.js'], 'an array of strings'],
  [['node', [], { ready: 'health' }], "such as '/health'"],
  [['https://agent.example', { otlp: true }], 'otlp: { port: 4318 }'],
  [['https://agent.example', { env: {} }], 'env'],
])('service(%j) is refused', ([args, message]) => expect(() => readService(...args)).toThrow(message))
