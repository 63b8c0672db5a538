import { existsSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { gunzipSync, gzipSync } from 'node:zlib'
import fastGlob from 'fast-glob'
import { beforeAll, expect, test } from 'vitest'
import { parse } from 'yaml'
import { compare } from '../../../reporters/html/compared.js'
import { writeReport } from '../../../reporters/html/write.js'
import { scrubRun } from '../../../reporters/scrub/run.js'
import scrub from '../../../src/cli/commands/scrub.js'
import { readRecordedFile } from '../../../src/judge/files.js'
import { recordSchema } from '../../../src/record/schema.js'
import { fromStorable, toStorable } from '../../../src/record/storable.js'
import { caseFolder } from '../../../src/store/folders.js'
import { openFrozenSet } from '../../../src/store/frozen.js'
import { RunReader } from '../../../src/store/open-run.js'
import { storePairwise } from '../../../src/store/pairwise.js'
import { pruneRuns } from '../../../src/store/prune.js'
import { frame, readReplies } from '../../../src/store/replies.js'
import { readReview, saveReview } from '../../../src/store/review.js'
import { configSchema, itemSchema, resultSchema } from '../../../src/store/schema.js'
import { call, grading, record, storeRun } from '../../analysis/suite.js'
import { storedAttempt } from '../../support/attempt.js'
import { makeProject } from '../../support/project.js'

const [MAIL, KEY, PASSWORD] = ['zelda@example.com', `sk-${'Qq7'.repeat(10)}`, 'hunter2xyz']
const LEAK = /zelda|Qq7|hunter2|globex/i
const ID = `refund/for ${MAIL}`
const CLEAN_ID = 'refund/for __EMAIL_1__'
const project = makeProject()
const runs = project.path('eval/runs')

function contents(dir) {
  const files = fastGlob.sync('**', { cwd: dir, dot: true }).sort()
  const read = (file) => (file.endsWith('.gz') ? gunzipSync : (bytes) => bytes)(readFileSync(join(dir, file)))
  return Object.fromEntries(files.map((file) => [file, read(file).toString().replaceAll('\0', '')]))
}
const leaks = (dir) => Object.entries(contents(dir)).flatMap((file) => (LEAK.test(file.join()) ? file[0] : []))
const artifact = (path) => ({ path, stored: `artifacts/${path}`, bytes: 1, output: null, change: null, diff: null })
const strict = (dir) => new RunReader(dir, { onDamage: (error) => expect.fail(error.message) })

const TALLY = { wins_a: 0, wins_b: 1, ties: 2, errors: 0, sign_test_p: 1, win_rate: 1 / 3 }

let run, before, done, copy
beforeAll(async () => {
  const records = [
    record(ID, {
      pass: false,
      error: { name: 'Error', message: `No refund for Globex. See ${caseFolder(ID)}` },
      prompt: `Escalate to ${MAIL}`,
      tags: ['Globex'],
      input: toStorable({ [MAIL]: Buffer.from(KEY), ['__proto__']: 1 }),
      final_message: `It is ${PASSWORD}`,
      tool_calls: [call('mail', JSON.stringify({ body: JSON.stringify({ to: `\n${MAIL}` }) }))],
      gradings: [grading({ pass: false, evidence: `Leaks ${KEY}` })],
      artifacts: [`${MAIL} dir/out.txt`, 'shot.png', 'link.txt'].map(artifact),
    }),
    record('refund/plain', { input: { password: PASSWORD } }),
  ]
  run = storeRun(runs, 'one', records, { options: { url: `https://me:${PASSWORD}@example.com` } })
  storeRun(join(run.dir, 'rescores'), 'again', records, { kind: 'rescore' })
  const reply = (body) => frame({ list: 'llm_calls', call: 0, status: 200, content_type: null }, Buffer.from(body))
  const files = {
    [`artifacts/${MAIL} dir/out.txt`]: `key: ${KEY}\n`,
    'artifacts/shot.png': Buffer.concat([Buffer.from([0x89, 0]), Buffer.from(KEY)]),
    'artifacts/wide.txt': Buffer.from(`\ufeff${MAIL}`, 'utf16le'),
    'artifacts/log.gz': gzipSync(MAIL),
    'stdout.log': `${JSON.stringify({ text: `\n${KEY}` })}\n`,
    'record.json.tmp': '{"a":"zelda@exa',
    'replies.raw': Buffer.concat([reply(`{"text":"${MAIL}"}`), reply('data: "zelda@exa"\n\ndata: "mple.com"\n\n')]),
  }
  for (const [name, content] of Object.entries(files)) {
    const path = join(run.dir, caseFolder(ID), name)
    mkdirSync(dirname(path), { recursive: true })
    writeFileSync(path, content)
  }
  project.write({ 'outside.txt': 'zelda' })
  symlinkSync(project.path('outside.txt'), join(run.dir, caseFolder(ID), 'artifacts/link.txt'))
  saveReview(run, { case_id: ID, comment: `Ask ${MAIL}` }, MAIL)
  saveReview(run, { case_id: ID, trial: 1, grader: 'quality', verdict: 'PASS' }, MAIL)
  const per_case = [{ case_id: ID, winner: 'b', error: null, reasoning: `It names ${MAIL}` }]
  storePairwise(join(run.dir, 'pairwise'), 'one', { format_version: 1, run_a: 'one', ...TALLY, per_case })
  await writeReport(run)
  pruneRuns(runs, { compressAfterDays: 0, dropAfterDays: 9999, dryRun: false })
  before = contents(run.dir)
  done = await project.cli(['scrub', 'one', '--out', 'shared/copy', '--pattern', '/globex/i'])
  expect(done.stderr).toBe('')
  copy = strict(project.path('shared/copy'))
})

test('no file or name holds a planted value, and the original is as it was', () => {
  expect(leaks(run.dir).length).toBeGreaterThan(12)
  expect(leaks(copy.dir)).toEqual([])
  expect(contents(run.dir)).toEqual(before)
})

test('the copy reads as the same run, with one placeholder for one value', () => {
  const [one] = copy.attemptsOf(CLEAN_ID)
  expect(copy.result.cases).toEqual(run.result.cases)
  expect(JSON.parse(JSON.parse(one.tool_calls[0].arguments_raw).body)).toEqual({ to: '\n__EMAIL_1__' })
  expect(String(fromStorable(one.input).__EMAIL_1__)).toBe('__API_KEY_1__')
  expect(String(readRecordedFile(one, '__EMAIL_1__ dir/out.txt'))).toBe('key: __API_KEY_1__\n')
  expect([...copy.allItems()].map((item) => existsSync(join(copy.dir, item.record)))).toEqual([true, true, true])
  expect(Object.keys(parse(contents(copy.dir)['summary.yaml']).per_case)).toEqual([CLEAN_ID, 'refund/plain'])
  expect(readReview(copy.dir)).toMatchObject({
    feedback: { [CLEAN_ID]: 'Ask __EMAIL_1__' },
    labels: [{ case_id: CLEAN_ID, verdict: 'PASS' }],
  })
  const replies = readReplies(join(copy.dir, caseFolder(CLEAN_ID)))
  expect(replies.map(({ body }) => String(body))).toEqual(['{"text":"__EMAIL_1__"}', ''])
  expect(strict(join(copy.dir, 'rescores/again')).attemptsOf(CLEAN_ID)).toHaveLength(1)
})

test('the report is that of the copy', async () => {
  const fresh = readFileSync(await writeReport(copy, { out: project.path('fresh.html') }), 'utf8')
  expect(contents(copy.dir)['report.html']).toBe(fresh)
  expect(fresh).not.toBe(before['report.html'])
})

test('says what it replaced and left out, without the values', () => {
  expect(done.stdout).not.toMatch(LEAK)
  for (const part of ['email: 1 value in', 'pattern: 1 value', 'binary files: 1', 'links and', 'raw replies that'])
    expect(done.stdout).toContain(part)
})

test.each(['.', '\\w+', '\\d', '["{}\\[\\]:,/\\\\]'])('the pattern %s breaks no structure', async (pattern) => {
  const out = project.path(`by-${Buffer.from(pattern).toString('hex')}`)
  await scrubRun(run, out, [pattern])
  const wrecked = strict(out)
  configSchema.parse(wrecked.config)
  expect(resultSchema.parse(wrecked.result).cases).toEqual(run.result.cases)
  const items = [...wrecked.allItems()].map((item) => itemSchema.parse(item))
  expect(items.map((item) => recordSchema.parse(wrecked.attemptsOf(item.item_id)[0]).status)).toEqual([
    'failed',
    'failed',
    'passed',
  ])
  expect(readReview(out).labels[0].case_id).toBe(items[0].item_id)
  expect(compare(wrecked, wrecked).pairwise).toMatchObject({ ...TALLY, per_case: [{ winner: 'b' }] })
})

test("a killed run's journal becomes a scrubbed record", async () => {
  const killed = storeRun(runs, 'killed', [], { ending: null })
  storedAttempt({ case_id: ID, input: KEY }, killed.dir)
  await scrubRun(killed, project.path('killed'), [])
  const saved = strict(project.path('killed'))
  expect(leaks(saved.dir)).toEqual([])
  expect(saved.status).toBe('incomplete')
  expect(saved.attemptsOf(CLEAN_ID)).toMatchObject([{ status: 'killed', input: '__API_KEY_1__' }])
})

test('refuses a folder that exists, or lies in the run or among the runs', async () => {
  symlinkSync(run.dir, project.path('alias'))
  await expect(scrubRun(run, copy.dir, [])).rejects.toThrow('already exists')
  await expect(scrubRun(run, join(run.dir, 'a/b'), [])).rejects.toThrow('is inside the run')
  await expect(scrubRun(run, project.path('alias/a'), [])).rejects.toThrow('is inside the run')
  const flags = { out: join(runs, 'copy'), pattern: [] }
  await expect(scrub.run({ args: ['one'], flags, runsDir: runs })).rejects.toThrow('would count as another run')
})

test('freeze --scrub writes a scrubbed set', async () => {
  const { stdout } = await project.cli(['freeze', 'one', '--name', 'set', '--scrub', '--pattern', 'Globex', '--json'])
  const { dir, replaced } = JSON.parse(stdout)
  expect(replaced).toContainEqual(expect.objectContaining({ kind: 'email', values: 1 }))
  expect(leaks(dir)).toEqual([])
  const { record: one } = [...openFrozenSet('set', runs).outputs()].find(({ item_id }) => item_id === CLEAN_ID)
  expect(String(readRecordedFile(one, '__EMAIL_1__ dir/out.txt'))).toBe('key: __API_KEY_1__\n')
  expect(one.artifacts.slice(1).map((file) => file.stored)).toEqual([null, null])
})
