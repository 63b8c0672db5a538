import { beforeAll, describe, expect, test } from 'vitest'
import { findRuns } from '../../src/store/find-runs.js'
import { configWith, makeProject } from '../support/project.js'

const agentReading = (path) => `import { read } from './read'
  await Promise.resolve()
  export const system = read('${path}')`
const using = (module) => `import { test } from 'vitest-runrecord'
  import '${module}'
  test('case', () => {})`

const STREAMS = `import { Readable } from 'node:stream'
  import { test } from 'vitest-runrecord'
  import { createOpenAI } from '@ai-sdk/openai'
  import { streamText } from 'ai'
  import { scriptedProvider } from 'vitest-runrecord/testing'
  const pieces = ['I have ', 'refunded you']
  const model = createOpenAI({ baseURL: (await scriptedProvider(({ input }) => ({ text: 'Done', hang: input === 'Hang' }))).url + '/v1', apiKey: 'none' }).chat('m')
  const streaming = (prompt) => streamText({ model, prompt })
  const iterate = async (stream) => { for await (const piece of stream); }
  const ways = {
    generator: [async function* () { yield* pieces }, iterate],
    sync: [function* () { yield* pieces }, (stream) => [...stream]],
    web: [() => ReadableStream.from(pieces), iterate],
    reader: [() => ReadableStream.from(pieces).pipeThrough(new TextEncoderStream()), (stream) => new Response(stream).text()],
    node: [() => Readable.from(pieces), iterate],
    response: [() => new Response(pieces.join('')), (response) => response.text()],
    unread: [async function* () { yield* pieces }, () => {}],
    untouched: [() => ReadableStream.from(pieces), () => {}],
    events: [() => new Response('data: 1', { headers: { 'content-type': 'text/event-stream' } }), () => {}],
    piped: [() => Readable.from(pieces), (stream) => new Promise((done) => stream.on('data', () => {}).on('end', done))],
    'AI SDK': [streaming, (result) => iterate(result.textStream)],
    'AI SDK to its last event': [streaming, async (result) => { for await (const { type } of result.fullStream) if (type === 'finish') break }],
    'AI SDK unread': [() => streaming('Hang'), () => {}],
    begun: [async function* () { yield* pieces }, (stream) => stream.next()],
    broken: [async function* () { throw new Error('down') }, (stream) => iterate(stream).catch(() => {})],
    cut: [async function* () { yield* pieces }, async (stream) => { for await (const piece of stream) break; await stream.next() }],
  }
  for (const [name, [agent, read]] of Object.entries(ways))
    test(name, async ({ run }) => { await read(await run.agent('Refund me', agent)) })`

const rescored = (fixed) => `import assert from 'node:assert'
  import { judge, test, tool } from 'vitest-runrecord'
  const checked = (name, check, options = {}) => test(name, options, async ({ run, expect }) => {
    const [db, spy] = [{ rows: [], status: 'open' }, vi.fn()]
    const out = await run.agent('Refund me', () => (tool('refund', () => db.rows.push(1))(), spy(), { status: (db.status = 'paid'), count: 1, text: 'Done' }))
    await check({ run, expect, db, spy, out })
  })
  import { vi } from 'vitest'
  checked('world: list', ({ expect, db }) => expect(db.rows).toHaveLength(0))
  checked('world: count', ({ expect, db, out }) => { expect(out.count).toBe(1); expect(db.rows.length).toBe(0) })
  checked('world: equal to the output', ({ expect, db }) => expect(db.status).toBe('open'))
  checked('world: spy', ({ expect, spy }) => expect(spy).not.toHaveBeenCalled())
  checked('world: node', ({ db }) => assert.equal(db.rows.length, 0))
  checked('world: soft', ({ run, expect, db }) => {
    expect.soft(run).toHaveFinalMessage('${fixed ? 'Done' : 'Gone'}')
    expect.soft(db.rows).toEqual([])
  })
  checked('world: never reached', ({ run, expect, db }) => {
    expect(run).toHaveFinalMessage('${fixed ? 'Done' : 'Gone'}')
    expect(db.rows).toHaveLength(0)
  })
  checked('world: any value never reached', ({ run, expect, db }) => {
    expect(run).toHaveFinalMessage('${fixed ? 'Done' : 'Gone'}')
    expect(db.status).toBe('open')
  })
  checked('world: nothing found', ({ expect, out, db }) => { expect(out.count).toBe(${fixed ? 1 : 2}); expect(db.rows[0]).toBeUndefined() })
  checked('world: after an expect', ({ expect, out, spy }) => { expect(out.count).toBe(${fixed ? 1 : 2}); expect(spy).not.toHaveBeenCalled() })
  checked('world: judge', ({ run, expect, db }) => expect(run).toPassJudge(judge({ name: 'clean', grade: () => db.rows.length === 0 })))
  checked('output: never reached', ({ run, expect, out }) => {
    expect(run).toHaveFinalMessage('${fixed ? 'Done' : 'Gone'}')
    expect(out.text.length).toBeLessThan(9)
    expect(out.text.toLowerCase()).toContain('done')
    expect(run.record.tool_calls).toHaveLength(1)
    expect(run.record.tool_calls[0].name).toBe('refund')
    expect(run.record.tool_calls.map(({ name }) => name)).toEqual(['refund'])
  })
  checked('output: value', ({ expect, out }) => expect(out.text.length).toBe(${fixed ? 4 : 5}))
  checked('output: fields', ({ expect, out }) => expect(out).toMatchObject({ count: ${fixed ? 1 : 2} }))
  checked('output: rewritten', ({ run, expect, out }) => ${fixed ? "expect(run).toHaveFinalMessage('Done')" : "expect(out.text).toBe('done')"})
  checked('output: matcher', ({ run, expect }) => expect(run).toHaveFinalMessage('${fixed ? 'Done' : 'Gone'}'))
  checked('output: with a judge', ({ expect, out }) => expect(out.count).toBe(${fixed ? 1 : 2}), { judges: [judge({ name: 'j', grade: () => ${fixed} })] })`

describe('one worker that keeps its modules', () => {
  let project
  let records
  beforeAll(async () => {
    project = makeProject({
      'vitest.config.ts': configWith('{ report: false }', '{ isolate: false, maxWorkers: 1 }'),
      'support.md': 'Support',
      'billing.md': 'Billing',
      'read.ts': `import { prompt } from 'vitest-runrecord/agent'\nexport const read = (path) => prompt(path)`,
      'support.ts': agentReading('support.md'),
      'billing.ts': agentReading('billing.md'),
      'both.ts': `import './support'\nimport './billing'`,
      'a.eval.test.ts': using('./support'),
      'b.eval.test.ts': using('./billing'),
      'c.eval.test.ts': using('./both'),
      'd.eval.test.ts': using('./read'),
      'streams.eval.test.ts': STREAMS,
      'rescored.eval.test.ts': rescored(false),
    })
    await project.evals()
    records = project.records()
  })

  test('each eval file has the prompts of the modules that it imports, and no others', () => {
    const expected = { a: ['support.md'], b: ['billing.md'], c: ['billing.md', 'support.md'], d: [] }
    const sources = project.runs()[0].sources()
    for (const [stem, paths] of Object.entries(expected)) {
      expect(records[`${stem}/case`].prompts.map(({ ref }) => ref).sort()).toEqual(paths)
      const noted = sources.filter(({ file, as }) => file === `${stem}.eval.test.ts` && as === 'prompt')
      expect(noted.map(({ path }) => path).sort()).toEqual(paths)
    }
  })

  test('a stream that was read to its end is the answer', () => {
    for (const name of ['generator', 'sync', 'web', 'reader', 'node', 'response'])
      expect(records[`streams/${name}`], name).toMatchObject({ status: 'passed', final_message: 'I have refunded you' })
    for (const name of ['unread', 'cut'])
      expect(records[`streams/${name}`], name).toMatchObject({ output: { $type: 'stream' }, final_message: null })
  })

  test('a stream whose agent has not ended is a gap', () => {
    const gapped = Object.keys(records).filter((id) => records[id].gaps.some(({ kind }) => kind === 'unfinished_agent'))
    expect(gapped.sort()).toEqual(
      ['AI SDK unread', 'begun', 'events', 'unread', 'untouched'].map((name) => `streams/${name}`),
    )
  })

  test('a re-score clears a corrected check of the output, and no check of the world', async () => {
    project.write({ 'rescored.eval.test.ts': rescored(true) })
    await project.cli(['rescore', 'latest'])
    const again = project.records(findRuns(`${project.runs()[0].dir}/rescores`)[0])
    const ids = Object.keys(records).filter((id) => id.startsWith('rescored/'))
    expect(ids.map((id) => records[id].status)).toEqual(Array(17).fill('failed'))
    expect(ids.map((id) => [id, again[id].status])).toEqual(
      ids.map((id) => [id, /world/.test(id) ? 'failed' : 'passed']),
    )
    expect(again['rescored/world: list'].error.message).toMatch(/to have a length of.*from the stored run/s)
  })
})
