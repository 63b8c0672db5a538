import { mkdirSync, readdirSync, readFileSync, utimesSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { compare } from '../../reporters/html/compared.js'
import { headOf } from '../../reporters/html/head.js'
import { writeReport } from '../../reporters/html/write.js'
import report from '../../src/cli/commands/report.js'
import { newRunsDir, storeRun } from './stored.js'

const ONE = [{ case_id: 'a' }]

test('`report` fills in a missing report and never replaces a stored file', async () => {
  const runsDir = newRunsDir()
  storeRun(runsDir, ONE, { run_id: 'old' })
  const { dir } = storeRun(runsDir, ONE, { run_id: 'new' })
  const run = (flags = {}) => report.run({ args: ['new'], flags, runsDir, json: true })
  expect((await run()).json).toMatchObject({ path: join(dir, 'report.html'), written: true })
  writeFileSync(join(dir, 'report.html'), 'first')
  expect((await run()).json).toMatchObject({ written: false })
  await run({ baseline: 'previous' })
  await run({ baseline: 'old' })
  await expect(run({ out: join(dir, 'config.json') })).rejects.toThrow('never change')
  await expect(run({ out: runsDir })).rejects.toThrow('is a folder')
  await run({ out: join(runsDir, '../site/index.html') })

  expect(readFileSync(join(dir, 'report.html'), 'utf8')).toBe('first')
  expect(readdirSync(dir).filter((name) => name.startsWith('report'))).toEqual([
    'report-vs-old-2.html',
    'report-vs-old.html',
    'report.html',
  ])
  expect(readFileSync(join(runsDir, '../site/index.html'), 'utf8')).toContain("default-src 'none'")
})

test('`--baseline previous` is the whole run before the one reported, and no run is its own baseline', async () => {
  const runsDir = newRunsDir()
  const configs = { one: {}, two: {}, traces: { kind: 'import' }, filtered: { partial: true } }
  for (const [run_id, config] of Object.entries(configs)) storeRun(runsDir, ONE, { run_id, ...config })
  const against = async (ref, baseline) =>
    (await report.run({ args: [ref], flags: { baseline }, runsDir })).json.baseline
  expect([await against('latest', 'previous'), await against('two', 'previous')]).toEqual(['two', 'one'])
  await expect(against('one', 'previous')).rejects.toThrow('No complete, unfiltered run came before one')
  await expect(against('two', 'two')).rejects.toThrow('is the run two itself')
})

test('a report that cannot be written is a clear error', async () => {
  const run = storeRun(newRunsDir(), ONE)
  await expect(writeReport(run, { out: join(run.dir, 'config.json/x.html') })).rejects.toThrow(
    /^Cannot write .*x\.html/,
  )
})

test('the trend holds the last 15 whole runs up to this one, whatever their ids', async () => {
  const runsDir = newRunsDir()
  const idOf = (at) => (at % 2 ? `build-${at}` : `20260301-0000${10 + at}-abcd`)
  const runs = Array.from({ length: 20 }, (_, at) => storeRun(runsDir, ONE, { run_id: idOf(at), partial: at === 12 }))
  const trendAt = async (at) => (await headOf(runs[at], runsDir)).trend.map((point) => point.run_id)
  expect(await trendAt(18)).toEqual([3, 4, 5, 6, 7, 8, 9, 10, 11, 13, 14, 15, 16, 17, 18].map(idOf))
  expect(await trendAt(12)).toEqual([])
  expect(await trendAt(0)).toEqual([])
})

test('the newest pairwise result for the baseline is shown, and a damaged one is named', () => {
  const runsDir = newRunsDir()
  const [a, b] = ['a', 'b'].map((run_id) => storeRun(runsDir, ONE, { run_id }))
  mkdirSync(join(b.dir, 'pairwise'))
  const stored = (run_a, ties) =>
    JSON.stringify({ format_version: 1, run_a, wins_a: 0, wins_b: 0, ties, errors: 0, per_case: [] })
  const files = {
    'a-z.json': stored('a', 1),
    'a-2.json': stored('a', 2),
    'a-b.json': stored('a-b', 3),
    'a-4.json': '{',
  }
  for (const [at, [name, text]] of Object.entries(files).entries()) {
    writeFileSync(join(b.dir, 'pairwise', name), text)
    utimesSync(join(b.dir, 'pairwise', name), at, at)
  }
  const { pairwise, diff } = compare(a, b)
  expect(pairwise.ties).toBe(2)
  expect(diff.warnings).toEqual([expect.stringContaining('pairwise/a-4.json is damaged')])
})
