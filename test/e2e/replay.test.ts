import { readdirSync, renameSync, rmSync, truncateSync, writeFileSync } from 'node:fs'
import { expect, test } from 'vitest'
import { scriptedProvider } from '../../src/testing.js'
import { AGENT, IMPORTS } from '../support/agents.js'
import { configWith, makeProject } from '../support/project.js'
import { until } from '../support/until.js'

const answers = (project, id) =>
  project
    .runs()[0]
    .attemptsOf(id)
    .flatMap((record) => record.llm_calls.map((call) => call.text))

test('a counting model answers 1,2,3, then 1,2,3 replayed, then 4,5,6 live', async () => {
  const provider = await scriptedProvider(({ index }) => ({ text: String(index + 1), delayMs: 40 }))
  const cases = `${IMPORTS}
    test('count', { trials: 3 }, async ({ run }) => {
      await loop(URL_, {}, { client: { apiKey: process.env.ANTHROPIC_API_KEY } })
      expect(run).not.toStayWithinBudget({ latencyMs: 30 })
    })`
  const project = makeProject({ 'agent.ts': AGENT, 'a.eval.test.ts': cases }, { MODEL_URL: provider.url })
  await project.evals([], { ANTHROPIC_API_KEY: 'test', RUNRECORD_RUN_ID: 'one' })
  expect(answers(project, 'a/count')).toEqual(['1', '2', '3'])

  expect((await project.evals([], { RUNRECORD_MODE: 'replay' })).exitCode).toBe(0)
  expect(answers(project, 'a/count')).toEqual(['1', '2', '3'])
  expect(project.runs()[0].result).toMatchObject({ cost_usd: 0, replayed_calls: 3, latency_ms: null })

  await project.evals([], { ANTHROPIC_API_KEY: 'test' })
  expect(answers(project, 'a/count')).toEqual(['4', '5', '6'])

  await project.evals([], { RUNRECORD_REPLAY_FROM: 'one' })
  expect([answers(project, 'a/count'), provider.requests.length]).toEqual([['1', '2', '3'], 6])
})

test('repeats get their own answers, errors are not kept, and a miss says where the request differs', async () => {
  const odd = { Fail: { status: 400, error: 'No' }, Odd: { raw: '{"unknown": 1}' } }
  const provider = await scriptedProvider(({ index, input }) => odd[input] ?? `answer ${index}`)
  const cases = `${IMPORTS}
    test('repeat', async () => { await ask(URL_, 'Hi'); await ask(URL_, 'Hi') })
    test('volatile', async () => { await ask(URL_, 'It is ' + Date.now(), { metadata: { user_id: String(Math.random()) } }) })
    test('error', async () => { await ask(URL_, 'Fail').catch(() => {}) })
    test('edited', async () => { await ask(URL_, 'Hi', { system: prompt('p.md') }).catch(() => ask(URL_, 'Hi', { system: prompt('p.md') })).catch(() => {}) })
    test('undecoded', async () => { await ask(URL_, 'Odd').catch(() => ask(URL_, 'Hi')) })
    test.fails('known to fail', async () => { expect(await ask(URL_, prompt('p.md'))).toBe('never') })
    test('quotes the miss', async ({ run }) => {
      const said = await ask(URL_, prompt('p.md')).catch((error) => error.message)
      await ask(URL_, 'Hi')
      expect(said.startsWith('answer'), said).toBe(true)
    })
    const judges = [api.judge({ name: 'asks', grade: async () => Boolean(await ask(URL_, prompt('p.md'))) })]
    test('crashes', { judges }, async ({ run }) => {
      await run.agent('Hi', () => 'Hello')
      if (prompt('p.md') !== 'Be kind.') throw new TypeError('A bug')
    })`
  const config = configWith("{ replay: { ignore: ['metadata.user_id', /\\d{13}/] } }")
  const project = makeProject(
    { 'vitest.config.ts': config, 'agent.ts': AGENT, 'a.eval.test.ts': cases, 'p.md': 'Be kind.' },
    { MODEL_URL: provider.url },
  )
  await project.evals([], { RUNRECORD_MODE: 'auto' })
  project.write({ 'p.md': 'Be curt.' })
  await project.evals([], { RUNRECORD_MODE: 'replay' })
  const records = project.records()
  expect([answers(project, 'a/repeat'), answers(project, 'a/volatile'), provider.requests.length]).toEqual([
    ['answer 0', 'answer 1'],
    ['answer 2'],
    11,
  ])
  expect(records['a/error']).toMatchObject({
    status: 'errored',
    error: { message: expect.stringContaining('errors are not replayed') },
  })
  expect(records['a/undecoded'].error.message).toContain('could not be decoded in full')
  for (const id of ['a/known to fail', 'a/quotes the miss'])
    expect(records[id], id).toMatchObject({
      status: 'errored',
      error: { message: expect.stringMatching(/^Replay has/) },
    })
  expect(records['a/crashes'].error.message).toBe('A bug')
  expect(records['a/edited'].error.message).toMatchInlineSnapshot(`
    "Replay has no answer for model call 1 of a/edited. The request first differs from the recorded one at system
      recorded: "Be kind."
      sent:     "Be curt."
    Record it with RUNRECORD_MODE=auto, or name a part that varies in evals({ replay: { ignore } })."
  `)

  // A damaged entry costs its own calls and nothing else.
  const cache = project.path('eval/runs/.cache/replay')
  for (const name of readdirSync(cache)) truncateSync(`${cache}/${name}`, 100)
  expect((await project.evals(['-t', 'repeat'], { RUNRECORD_MODE: 'auto' })).exitCode).toBe(0)
  expect(project.records()['a/repeat'].warnings).toEqual([expect.stringContaining('is damaged')])
})

test('watch mode reruns only the file that read a prompt, and pays only for what changed', async () => {
  const provider = await scriptedProvider(({ system, input }) => `${system} ${input}`)
  const file = (read) => `${IMPORTS}
    import { readFileSync, writeFileSync } from 'node:fs'
    ${read}
    test('uses it', async () => { expect(await ask(URL_, 'Hi', { system: text() })).toContain('kind') })
    test('does not', async () => { writeFileSync('scratch.txt', String(Math.random())); readFileSync('scratch.txt'); await ask(URL_, 'Fixed') })`
  const project = makeProject(
    {
      'vitest.config.ts': configWith('{ keepWatchRuns: 3 }'),
      'agent.ts': AGENT,
      'a.eval.test.ts': file("const text = () => prompt('a.md')"),
      'b.eval.test.ts': file("const read = readFileSync('b.md', 'utf8'); const text = () => read"),
      'c.eval.test.ts': file("import raw from './c.md?raw'\nconst text = () => raw"),
      'd.eval.test.ts': `${IMPORTS}\ntest.cases(dataset('rows'), () => {})`,
      'rows/one.yaml': 'input: one',
      ...Object.fromEntries(['a', 'b', 'c'].map((name) => [`${name}.md`, `Be kind, ${name}.`])),
    },
    { MODEL_URL: provider.url },
  )
  const vitest = project.vitest(['--watch', '--project', 'evals'])
  let output = ''
  vitest.all.on('data', (text) => {
    output += text
  })
  const finished = (runs) => until(() => output.split(/(?:Waiting|Watching) for file changes/).length > runs)
  // Each is one event to the watcher. A plain write first empties the file, and a busy machine may rerun in between.
  const edit = (file, sameLength) => writeFileSync(project.path(file), sameLength, { flag: 'r+' })
  const add = (file, text) => {
    project.write({ '../new': text })
    renameSync(project.path('../new'), project.path(file))
  }
  try {
    await finished(1)
    for (const [at, name] of ['a', 'b', 'c'].entries()) {
      const before = provider.requests.length
      edit(`${name}.md`, `Be curt, ${name}.`)
      await finished(at + 2)
      expect(project.runs()[0].config).toMatchObject({ files: [`${name}.eval.test.ts`], partial: true, mode: 'auto' })
      expect(provider.requests.slice(before).map(({ system }) => system)).toEqual([`Be curt, ${name}.`])
      expect(output).toMatch(
        new RegExp(
          `Changed +${name}.md\\s+- Be kind, ${name}.\\s+\\+ Be curt, ${name}.\\s+Flipped +PASS → FAIL +${name}/uses it\\s+Rerun cost +\\$0.00`,
        ),
      )
    }
    add('rows/two.yaml', 'input: two')
    await finished(5)
    expect(Object.keys(project.records())).toEqual(['d/one', 'd/two'])
    rmSync(project.path('a.md'))
    await finished(6)
    add('a.md', 'Be curt, a.')
    await finished(7)
    expect(project.records()['a/uses it'].status).toBe('failed')
    // The first prompt's recording lies behind a newer one.
    const paid = provider.requests.length
    edit('a.md', 'Be kind, a.')
    await finished(8)
    expect([project.records()['a/uses it'].status, provider.requests.length]).toEqual(['passed', paid])
    expect(project.runs()).toHaveLength(3)
  } finally {
    vitest.kill()
    await vitest
  }
})

test("a re-score tries today's assertions on stored records, with no agent, tool or model call", async () => {
  const provider = await scriptedProvider([{ toolCalls: [{ name: 'refund', arguments: '{"cents": "42"}' }] }, 'Done.'])
  const cases = (check) => `${IMPORTS}
    import { appendFileSync } from 'node:fs'
    const refund = tool('refund', () => appendFileSync('refunds.txt', 'x'))
    test('turns', async ({ run }) => {
      const first = await run.agent('Hi', async () => ({ said: await loop(URL_, { refund }), at: new Date(5) }))
      expect(first).toEqual({ said: 'Done.', at: new Date(5) })
      expect(run).toHaveCalledToolTimes('refund', 1)
      await run.agent('Again', () => loop(URL_, { refund }))
      expect(run).toHaveCalledToolTimes('refund', 2)
      ${check}
    })
    test('reworded', async ({ run }) => { await run.agent(${check ? "'Bye'" : "'Hi'"}, () => 'Hello') })
    test('bare', async () => { await loop(URL_, { refund }) })
    test('instance', async ({ run }) => { await run.agent('Hi', () => new URL('http://localhost')) })
    test('extra call', async ({ run }) => { await run.agent('Hi', () => 1); await loop(URL_, { refund() {} }) })`
  const project = makeProject({ 'agent.ts': AGENT, 'a.eval.test.ts': cases('') }, { MODEL_URL: provider.url })
  await project.evals()
  const [asked, [run]] = [provider.requests.length, project.runs()]
  project.write({ 'a.eval.test.ts': cases("expect(run).toHaveReceivedRawArg('refund', 'cents', 42)") })
  await project.cli(['rescore', 'latest'])

  const { RunReader } = await import('../../src/store/open-run.js')
  const records = project.records(new RunReader(`${run.dir}/rescores/${readdirSync(`${run.dir}/rescores`)[0]}`))
  expect([provider.requests.length, project.read('refunds.txt'), project.runs().length]).toEqual([asked, 'xxx', 1])
  expect(records).toMatchObject({
    'a/turns': { status: 'failed', warnings: [], error: { message: expect.stringContaining('sent "42"') } },
    'a/reworded': { input: 'Hi', warnings: [expect.stringContaining('another input')] },
    'a/bare': { status: 'skipped', skip_reason: expect.stringContaining('neither run.agent nor run.exec') },
    'a/instance': { status: 'skipped', skip_reason: expect.stringContaining('does not survive storing') },
    'a/extra call': { status: 'errored', error: { message: expect.stringContaining('makes no model calls') } },
  })
})
