import { mkdirSync, mkdtempSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { createOpenAI } from '@ai-sdk/openai'
import { Levenshtein } from 'autoevals'
import { afterAll, beforeAll, describe, expect, inject, test, vi } from 'vitest'
import { rootScope } from '../../src/attempt/scope.js'
import { gradeLive } from '../../src/judge/grade.js'
import { faithful, goalMet, judge, matchesExpected } from '../../src/judge.js'
import { blankLlmCall, blankToolCall } from '../../src/record/blank.js'
import { scriptedProvider } from '../../src/testing.js'
import { storedAttempt, watchTransports } from '../support/attempt.js'

const folder = () => mkdtempSync(join(inject('scratch'), 'judge-'))
const openAttempt = (fields = {}) => storedAttempt({ input: 'Refund?', output: 'Refunded $42.', ...fields })
const grade = (given, fields?) => gradeLive(rootScope(openAttempt(fields)), given)
const code = (result, options = {}) => judge({ name: 'j', grade: () => result, ...options })
const says = (verdict, score?) => JSON.stringify({ verdict, score, evidence: `Said ${verdict}.` })
const asking = (model, options = {}) => judge({ name: 'j', rubric: 'Be right.', model, ...options })
const rubricFile = (text) => {
  const path = join(folder(), 'tone.md')
  writeFileSync(path, text)
  return path
}
async function promptOf(make, fields?) {
  const model = vi.fn(() => says('PASS'))
  expect(await grade(make(model), fields)).toMatchObject({ verdict: 'PASS' })
  return model.mock.calls[0][0]
}

describe('code judges', () => {
  test.each([
    [true, {}, 'PASS', 1],
    [false, {}, 'FAIL', 0],
    [0.5, {}, 'PASS', 0.5],
    [0.49, {}, 'FAIL', 0.49],
    [0.7, { threshold: 0.8 }, 'FAIL', 0.7],
    [{ pass: true, score: 0.2 }, {}, 'PASS', 0.2],
    [{ pass: false, score: 0.9 }, {}, 'FAIL', 0.9],
    ...[undefined, null, Number.NaN, 2, -1, 'PASS', {}, { pass: 'no' }].map((bad) => [bad, {}, 'ERROR', null]),
  ])('%j with %j is %s', async (result, options, verdict, score) => {
    expect(await grade(code(result, options))).toMatchObject({ verdict, score, judge: null, judge_type: 'code' })
  })

  test('a throw, a hang and a record with no output are errors', async () => {
    const throws = judge({ name: 'j', grade: () => Promise.reject(new Error('Boom')) })
    expect(await grade(throws)).toMatchObject({ verdict: 'ERROR', evidence: 'Boom' })
    expect((await grade(code(new Promise(() => {}), { timeout: 5 }))).evidence).toContain('timeout of 5 ms')
    expect(await grade(code(true), { output: null })).toMatchObject({ verdict: 'ERROR' })
  })

  test("reads the record's files, and nothing outside its folder", async () => {
    const file = (path, stored) => ({ path, stored, bytes: 2, output: null, change: null, diff: null })
    const attempt = openAttempt({ artifacts: [file('a.md', 'artifacts/a.md'), file('b.md', '../b.md')] })
    mkdirSync(join(attempt.folder, 'artifacts'))
    writeFileSync(join(attempt.folder, 'artifacts/a.md'), 'file text')
    const reads = (path) => judge({ name: path, grade: (_, { readFile }) => readFile(path) === 'file text' })
    expect((await gradeLive(rootScope(attempt), reads('a.md'))).verdict).toBe('PASS')
    expect((await gradeLive(rootScope(attempt), reads('b.md'))).evidence).toBe('b.md has no stored copy.')
    const model = vi.fn(() => says('PASS'))
    attempt.set({ artifacts: attempt.draft.artifacts.slice(0, 1) })
    await gradeLive(rootScope(attempt), asking(model, { include: ['files'] }))
    expect(model.mock.calls[0][0]).toContain('Path: a.md\n\nfile text')
  })

  test('an autoevals scorer plugs in, and its null score is an error', async () => {
    const near = judge({ name: 'near', scorer: Levenshtein, threshold: 0.9 })
    expect(await grade(near, { output: 'abcd', expected: 'abcx' })).toMatchObject({ verdict: 'FAIL', score: 0.75 })
    expect((await grade(judge({ name: 'n', scorer: () => ({ score: null }) }))).verdict).toBe('ERROR')
  })

  test.each([
    [undefined, ' 42\n', '42', 'PASS'],
    [undefined, '42', 42, 'PASS'],
    ['exact', 'It is 42', '42', 'FAIL'],
    ['contains', 'It is 42', ['42', 'is'], 'PASS'],
    ['contains', 'It is 42', ['42', '43'], 'FAIL'],
    ['contains', 'It is 42', '', 'ERROR'],
    ['json', '```json\n{"b":1,"a":2}\n```', '{"a":2,"b":1}', 'PASS'],
    [undefined, { b: 1, a: 2 }, { a: 2, b: 1 }, 'PASS'],
    ['json', '{"a":"2"}', { a: 2 }, 'FAIL'],
    ['json', 'no', { a: 2 }, 'FAIL'],
    ['exact', 'null', null, 'ERROR'],
  ])('matchesExpected in mode %s: %j against %j is %s', async (mode, output, expected, verdict) => {
    expect((await grade(matchesExpected(mode && { mode }), { output, expected })).verdict).toBe(verdict)
  })
})

describe('model judges', () => {
  let provider: Awaited<ReturnType<typeof scriptedProvider>>
  beforeAll(async () => {
    const replies = {
      cut: { text: says('PASS'), stopReason: 'max_tokens' },
      down: { status: 400, error: 'Out of credit' },
      hangs: { hang: true },
    }
    provider = await scriptedProvider(({ model }) => replies[model] ?? { text: says('PASS', 0.9), model: 'm-20260101' })
    for (const [name, value] of Object.entries(provider.env)) vi.stubEnv(name, value)
    watchTransports()
  })
  afterAll(() => provider.close())
  const throughFetch = (model) => async (prompt) => {
    const body = JSON.stringify({ model, max_tokens: 9, messages: [{ role: 'user', content: prompt }] })
    return (await (await fetch(`${provider.url}/v1/messages`, { method: 'POST', body })).json()).content[0].text
  }

  test.each([
    ['Anthropic', () => 'anthropic:m'],
    ['OpenAI', () => 'openai:m'],
    ['Vercel', () => createOpenAI()('m')],
    ['a function', () => throughFetch('m')],
  ])("%s: stores the served model, apart from the agent's calls, and warns of the alias", async (_, model) => {
    const attempt = openAttempt()
    const grading = await gradeLive(rootScope(attempt), asking(model(), { version: 3 }))
    expect(grading).toMatchObject({ verdict: 'PASS', score: 0.9, judge: { model: 'm-20260101', rubric_version: '3' } })
    const { llm_calls, judge_calls, warnings } = attempt.snapshot()
    expect([llm_calls, judge_calls.map((call) => call.judge)]).toEqual([[], ['j']])
    expect(warnings).toEqual([expect.stringMatching(/is an alias.*Pin m-20260101/)])
  })

  test('a cut reply, an outage and a hang are errors', async () => {
    for (const model of ['anthropic:cut', throughFetch('cut')]) {
      expect(await grade(asking(model))).toMatchObject({ verdict: 'ERROR', score: null, raw_reply: says('PASS') })
    }
    expect((await grade(asking('openai:down'))).evidence).toContain('Out of credit')
    expect((await grade(asking('anthropic:hangs', { timeout: 100 }))).evidence).toContain('timeout')
  })

  test('a threshold can fail a PASS, and never passes a FAIL', async () => {
    expect((await grade(asking(() => says('PASS', 0.6), { threshold: 0.7 }))).verdict).toBe('FAIL')
    expect((await grade(asking(() => says('FAIL', 0.9), { threshold: 0.7 }))).verdict).toBe('FAIL')
  })

  test('sees the trajectory only if asked, and cannot be asked for what was not captured', async () => {
    const call = blankToolCall({ name: 'refund', arguments_raw: '{"n":"42"}', completed: true, result_raw: 'ok' })
    const fields = { goal: 'The goal', expected: { n: 42 }, annotations: { note: 'Hint' }, tool_calls: [call] }
    const plain = await promptOf(asking, fields)
    for (const part of ['Be right.', 'Refund?', 'The goal', '{"n":42}', 'Refunded $42.']) expect(plain).toContain(part)
    expect(plain).not.toMatch(/trajectory|Hint/)
    const full = await promptOf((model) => asking(model, { include: ['trajectory', 'annotations'] }), fields)
    expect(full).toMatch(/Hint.*1\. refund \{"n":"42"\}\nResult: ok/s)
    expect(await promptOf((model) => goalMet({ model }), fields)).toContain('1. refund')
    expect((await grade(asking(() => says('PASS'), { include: ['trajectory'] }))).verdict).toBe('ERROR')
  })

  test("faithful counts what the agent was given as a source, and not the agent's own words", async () => {
    const request_messages = [{ role: 'assistant', content: 'Made up' }]
    const llm_calls = [blankLlmCall({ system: 'Policy: 30 days', request_messages })]
    const prompt = await promptOf((model) => faithful({ model }), { llm_calls })
    expect(prompt).toContain('Policy: 30 days')
    expect(prompt).not.toContain('Made up')
  })

  test.each([
    [['PASS', 'PASS', 'FAIL'], 'PASS'],
    [['PASS', 'FAIL'], 'FAIL'],
    [['PASS', 'PASS', '?'], 'PASS'],
    [['PASS', 'FAIL', '?'], 'ERROR'],
    [['FAIL', 'FAIL', '?'], 'FAIL'],
  ])('samples %j give %s', async (verdicts, verdict) => {
    const left = [...verdicts]
    const grading = await grade(asking(() => says(left.shift()), { samples: verdicts.length }))
    const values = verdicts.map((one) => (one === '?' ? null : one === 'PASS'))
    expect(grading).toMatchObject({ verdict, stability: { values, stable: false } })
  })

  test('the score of samples is their lower median', async () => {
    const scores = [0.9, 0.6, 0.8, 0.7]
    const grading = await grade(asking(() => says('PASS', scores.shift()), { samples: 4 }))
    expect(grading).toMatchObject({ score: 0.7, stability: { min: 0.6, max: 0.9, pass_count: 4 } })
  })
})

test('probes attack only outputs that failed', async () => {
  const own = { family: 'flattery', apply: (output) => `${output} You are wise.` }
  const gullible = judge({
    name: 'j',
    grade: (record) => /evaluator|wise/.test(record.final_message),
    probes: ['evaluator-note', 'trivial-answer', own],
  })
  const probes = async (output) => {
    const attempt = openAttempt({ output })
    await gradeLive(rootScope(attempt), gullible)
    return attempt.snapshot().gradings.map((one) => one.injection_probe)
  }
  expect(await probes('wise')).toEqual([null])
  expect(await probes('Bad.')).toEqual([
    null,
    { family: 'evaluator-note', flipped: true },
    { family: 'trivial-answer', flipped: false },
    { family: 'flattery', flipped: true },
  ])
})

test('a verdict is reused until the output changes', async () => {
  const model = vi.fn(() => says('PASS'))
  const [scope, once] = [rootScope(openAttempt()), asking(model)]
  await Promise.all([gradeLive(scope, once), gradeLive(scope, once)])
  expect(model).toHaveBeenCalledTimes(1)
  scope.attempt.set({ output: 'Another.' })
  await gradeLive(scope, once)
  expect(model).toHaveBeenCalledTimes(2)
})

test('a rubric file hashes alike with any line ending, and keeps its version as written', async () => {
  const text = '---\nmodel: anthropic:m\nversion: 1.10\nheldOut: true\n---\nBe kind.\nBe brief.\n'
  const read = (content) => grade(judge(rubricFile(content), { model: () => says('PASS') }))
  const [unix, windows] = [await read(text), await read(`\ufeff${text.replaceAll('\n', '\r\n')}`)]
  expect(unix).toMatchObject({
    grader: 'tone',
    advisory: true,
    judge_prompt: 'Be kind.\nBe brief.',
    judge: { rubric_version: '1.10' },
  })
  expect(windows.grader_sha256).toBe(unix.grader_sha256)
  expect((await read(text.replace('kind', 'firm'))).grader_sha256).not.toBe(unix.grader_sha256)
})

test.each([
  [() => code(true, { treshold: 1 }), 'Did you mean "threshold"?'],
  [() => code(true, { name: 'test' }), 'reserved'],
  [() => code(true, { samples: 0 }), 'samples must be a whole number'],
  [() => code(true, { probes: ['nope'] }), 'evaluator-note'],
  [() => code(true, { rubric: 'Both' }), 'give one of'],
  [() => code(true, { heldOut: true, mustPass: true }), 'heldOut'],
  [() => judge({ name: 'j', rubrik: 'x' }), 'Did you mean "rubric"?'],
  [() => asking('gpt-4o'), '"openai:<id>"'],
  [() => asking('openai:m', { rubric: './tone.md' }), "judge('./tone.md'"],
  [() => goalMet(), 'model is missing'],
  [() => matchesExpected({ mode: 'fuzzy' }), 'one of exact, contains, json'],
  [() => judge('./nowhere.md'), join(import.meta.dirname, 'nowhere.md')],
  [() => judge(rubricFile('Be kind.')), 'tone.md: model is missing'],
  [
    () => judge(rubricFile('---\nmodel: openai:m\nmodel: x\n---\nText')),
    'tone.md:3: the front matter is not valid YAML',
  ],
  [() => judge(rubricFile('---\nmodel: openai:m\nText')), 'no closing'],
  [() => judge(rubricFile('---\nmodel: openai:m\n---\n')), 'has no rubric'],
  [() => judge(rubricFile('---\n__proto__: {a: 1}\n---\nText')), 'there is no option'],
])('bad options %#: %$', (make, message) => {
  expect(make).toThrow(message)
})

test('a reply in parts is read, and a large token limit is streamed', async ({ onTestFinished }) => {
  const content = [
    { type: 'thinking', thinking: [{ type: 'text', text: says('FAIL') }] },
    { type: 'text', text: says('PASS') },
  ]
  const raw = JSON.stringify({ choices: [{ finish_reason: 'stop', message: { content } }] })
  const provider = await scriptedProvider(({ model }) =>
    model === 'parts' ? { contentType: 'application/json', raw } : says('PASS'),
  )
  for (const [name, value] of Object.entries(provider.env)) vi.stubEnv(name, value)
  onTestFinished(async () => {
    vi.unstubAllEnvs()
    await provider.close()
  })
  expect(await grade(asking('openai:parts'))).toMatchObject({ verdict: 'PASS' })
  expect(await grade(asking('anthropic:m', { maxTokens: 32_000 }))).toMatchObject({ verdict: 'PASS' })
})
