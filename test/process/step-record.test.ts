import { mkdtempSync, readdirSync, readFileSync, statSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, inject, test } from 'vitest'
import { rootScope } from '../../src/attempt/scope.js'
import { StepRecord } from '../../src/process/step-record.js'
import { addSecret } from '../../src/store/credentials.js'
import { readRecord } from '../../src/store/record-file.js'
import { CleanStream } from '../../src/store/write.js'
import { readTrace } from '../../src/traces/read.js'
import { journalIn, storedAttempt } from '../support/attempt.js'
import { corpus, hasCorpus } from '../support/corpus.js'
import { repo } from '../support/project.js'
import { seeded } from '../support/random.js'
import { claudeStream } from './fixtures/streams.js'

function* chunksOf(bytes, most, random = seeded(1)) {
  for (let at = 0; at < bytes.length; ) {
    const size = 1 + random.int(most)
    yield bytes.subarray(at, at + size)
    at += size
  }
}

/** Feeds a step as a command would, and gives the record that its journal holds. */
function printed(chunks, afterEach = (step) => step.arrived()) {
  const folder = mkdtempSync(join(inject('scratch'), 'step-'))
  const place = { id: 'a', logs: folder, subagents: folder, traces: { stdout: true, stderr: true } }
  const attempt = storedAttempt({}, folder)
  const step = new StepRecord(rootScope(attempt), { command: 'x', args: [], options: {} }, place, () => {})
  for (const chunk of chunks) {
    step.stdout.push(Buffer.from(chunk))
    afterEach(step)
  }
  step.flush(true)
  return { record: readRecord(attempt.folder), journalBytes: statSync(journalIn(folder)).size }
}

describe.skipIf(!hasCorpus)('a trace that arrives in pieces gives the calls that its file does', () => {
  const folders = hasCorpus ? ['claude-stream-json', 'codex-exec-json'].map((name) => join(corpus, 'traces', name)) : []
  const files = folders.flatMap((dir) =>
    readdirSync(dir).flatMap((name) => (name.endsWith('.jsonl') ? [[name, dir]] : [])),
  )
  const untimed = (entries) => entries.map(({ started_at_ms, cost_usd, ...rest }) => rest)
  test.for(files)('%s', async ([name, dir]) => {
    const whole = await readTrace(join(dir, name))
    const { record } = printed(chunksOf(readFileSync(join(dir, name)), 4000), (step) => step.flush(false))
    for (const list of ['tool_calls', 'threads', 'permission_denials'])
      expect(untimed(record[list])).toEqual(untimed(whole[list]))
    expect(record.llm_calls.map((call) => call.response_blocks)).toEqual(
      whole.llm_calls.map((call) => call.response_blocks),
    )
  })
})

test('the journal grows with the output, not with its square', () => {
  const turn = (at) => claudeStream({ found: 'x'.repeat(2000) }).replace(/"([mt]\d)"/g, `"$1-${at}"`)
  const turns = Array.from({ length: 150 }, (_, at) => turn(at))
  // Each wait is over the time that a look takes, so that none is put off.
  const pause = () => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 10)
  const { record, journalBytes } = printed(turns, (step) => [pause(), step.arrived()])
  expect(record.tool_calls).toHaveLength(300)
  expect(journalBytes).toBeLessThan(2 ** 21 + 10 * turns.join('').length)
})

test('an event that cannot be read makes the calls unknown', () => {
  const { record } = printed([claudeStream(), `{"a":${'['.repeat(100_000)}\n`])
  expect(record.llm_calls[0].undecoded).toBe(true)
  expect(record.warnings).toEqual([expect.stringContaining('calls may be missing')])
})

test('a credential is taken out wherever the chunks are cut', () => {
  const secret = 'sk-with space-0123456789'
  addSecret(secret)
  for (let seed = 0; seed < 100; seed++) {
    const random = seeded(seed)
    const text = Array.from({ length: 12 }, () =>
      random.pick([secret, 'é\n', 'sk-with', 'x'.repeat(random.int(9000))]),
    ).join('')
    const parts = []
    const stream = new CleanStream((clean) => parts.push(clean))
    for (const chunk of chunksOf(Buffer.from(text), random.pick([40, 20_000]), random)) stream.write(chunk)
    stream.end()
    expect(Buffer.concat(parts).toString()).toBe(text.replaceAll(secret, '[redacted]'))
  }
})

test('a worker loads neither execa nor the code that runs commands until one is run', () => {
  const loaded = new Set(['./index.js', './worker.js'])
  const textOf = (file) => readFileSync(join(repo, 'dist', file), 'utf8')
  for (const file of loaded)
    for (const [, next] of textOf(file).matchAll(/(?:from|^import)"(\.\/.*?)"/gm)) loaded.add(next)
  const code = [...loaded].map(textOf).join('')
  expect(loaded.size).toBeGreaterThan(2)
  expect(code).toContain('function createRun')
  expect(code).not.toMatch(
    /from"execa"|function spawnTree|function shareFiles|normalize_options|function createScanner/,
  )
})
