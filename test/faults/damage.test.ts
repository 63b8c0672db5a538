// Each stored file of a real run is damaged in each way, and every reader is then tried. DAMAGE_SEEDS adds rounds.

import { cpSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { gunzipSync, gzipSync } from 'node:zlib'
import fastGlob from 'fast-glob'
import { afterAll, beforeAll, describe, expect, test, vi } from 'vitest'
import { byGrader } from '../../reporters/run-directory/tally.js'
import { launchVitest } from '../../src/launch/vitest.js'
import { mergeShards } from '../../src/plugin/merge.js'
import { itemsByCase } from '../../src/store/counts.js'
import { findRuns } from '../../src/store/find-runs.js'
import { openRun, RunReader } from '../../src/store/open-run.js'
import { cachedRecordings } from '../../src/store/replay-cache.js'
import { readReplies } from '../../src/store/replies.js'
import { caseVerdict } from '../../src/store/verdicts.js'
import { journalIn } from '../support/attempt.js'
import { seeded } from '../support/random.js'
import { DAMAGE } from './damage.js'
import { CASES, startProvider, suiteProject, trialsIn } from './suite.js'

// What `resume` decides is all in its order to Vitest. The kill harness runs the rest.
vi.mock('../../src/launch/vitest.js', async (original) => ({
  ...(await original()),
  launchVitest: vi.fn(async ({ order }) => new RunReader(order.resumeFrom)),
}))

const SEEDS = Number(process.env.DAMAGE_SEEDS ?? 1)
const provider = await startProvider()
const project = suiteProject(provider)
const [runsDir, sound, home] = [project.path('eval/runs'), project.path('sound'), process.cwd()]
const warn = vi.spyOn(console, 'warn').mockImplementation(() => {})

beforeAll(async () => {
  await Promise.all([
    project.evals([], { RUNRECORD_RUN_ID: 'whole', RUNRECORD_MODE: 'auto' }),
    project.evals([], { RUNRECORD_RUN_ID: 'killed', RUNRECORD_MODE: 'auto', DIE_IN: 'b/fails' }),
  ])
  const copy = (id, fields) => {
    cpSync(join(runsDir, 'whole'), join(runsDir, id), { recursive: true })
    const config = { ...JSON.parse(project.read('eval/runs/whole/config.json')), run_id: id, ...fields }
    project.write({ [`eval/runs/${id}/config.json`]: JSON.stringify(config) })
  }
  copy('packed')
  renameSync(journalIn(join(runsDir, 'killed')), join(runsDir, 'killed/journals/journal.jsonl'))
  const record = join(runsDir, 'packed/cases/b/fails/record.json')
  writeFileSync(`${record}.gz`, gzipSync(readFileSync(record)))
  rmSync(record)
  copy('shard', { shard: { index: 1, count: 1 } })
  cpSync(runsDir, sound, { recursive: true })
  process.chdir(project.dir)
})
afterAll(() => {
  process.chdir(home)
  return provider.close()
})

/** Restores the runs, and then changes one file. */
function damage(file, change) {
  rmSync(runsDir, { recursive: true })
  const kept = new RegExp(`^(?:|/(?:whole|packed|${file.split('/')[0]})(?:/.*)?)$`)
  cpSync(sound, runsDir, { recursive: true, filter: (path) => kept.test(path.slice(sound.length)) })
  writeFileSync(join(runsDir, file), change(readFileSync(join(runsDir, file))))
}

/** Runs a reader, and gives its result with all that it warned of or refused. Any other error fails the test. */
async function attempt(read) {
  warn.mockClear()
  const outcome = await (async () => read())().then(
    (value) => ({ value, refusal: [] }),
    (error) => (error.name === 'RunrecordError' ? { refusal: [error.message] } : Promise.reject(error)),
  )
  const said = [...warn.mock.calls.flat(), ...outcome.refusal].join('\n')
  expect([said.includes('\x1b'), said.includes('\0')]).toEqual([false, false])
  return { value: outcome.value, said }
}

const command = async (name, args = [], flags = {}) => {
  const { default: loaded } = await import(`../../src/cli/commands/${name}.ts`)
  return attempt(() => loaded.run({ args, flags, runsDir, json: false }))
}

async function verdictsOf(dir) {
  const [run, verdicts] = [await openRun(dir), []]
  for await (const { item_id, trial, grader, verdict } of run.items()) verdicts.push([item_id, trial, grader, verdict])
  for await (const { case_id, status } of run.records()) verdicts.push([case_id, status])
  return verdicts
}

/** Each grader's verdict on each case, and how many records there are. */
function figuresOf(dir) {
  const run = new RunReader(dir)
  const cases = [...itemsByCase(run)].flatMap((items) =>
    [...byGrader(items)].map(([grader, own]) => [own[0].item_id, grader, caseVerdict(own).verdict]),
  )
  return [cases, [...run.cases()].flat().length]
}

const FILES = [
  'whole/config.json',
  'whole/run_result.json',
  'whole/items.jsonl',
  'whole/sources.jsonl',
  'whole/cases/b/fails/record.json',
  'packed/cases/b/fails/record.json.gz',
  'killed/cases/b/plain/record.json',
  'killed/journals/journal.jsonl',
]

describe.for(FILES)('%s', (file) => {
  const [id, name] = [file.split('/')[0], file.split('/').at(-1)]
  const other = id === 'whole' ? 'packed' : 'whole'

  test.for(Object.keys(DAMAGE))('%s: every reader copes, and none hides it', async (kind) => {
    const before = await verdictsOf(join(sound, id))
    for (let seed = 0; seed < SEEDS; seed++) {
      const random = seeded(seed * 1000 + file.length * 7 + kind.length)
      const inside = name.endsWith('.gz') && !['empty', 'truncated', 'corrupt'].includes(kind)
      damage(file, (bytes) =>
        inside ? gzipSync(DAMAGE[kind](gunzipSync(bytes), random)) : DAMAGE[kind](bytes, random),
      )

      const opened = await attempt(() => verdictsOf(join(runsDir, id)))
      // A kill leaves a journal empty or cut too, and a text can be changed to another without a trace.
      const isTelling = kind !== 'reshaped' && !(name === 'journal.jsonl' && ['empty', 'truncated'].includes(kind))
      const figures = await attempt(() => figuresOf(join(runsDir, id)))
      const isSame = JSON.stringify(figures.value) === JSON.stringify(figuresOf(join(sound, id)))
      if (!isSame && isTelling) expect(opened.said).toContain(name.replace('.gz', ''))
      if (kind === 'newer' && name !== 'sources.jsonl') expect(opened.said).toMatch(/format version 99.*Upgrade/)
      const passes = (verdicts = []) => verdicts.filter((one) => /^pass/i.test(one.at(-1))).length
      expect(passes(opened.value)).toBeLessThanOrEqual(passes(before))

      expect((await command('list')).value.json).toContainEqual(expect.objectContaining({ run_id: other, passed: 5 }))
      const shown = await command('show', [id])
      if (name === 'items.jsonl' && isTelling && !isSame) expect(shown.said).toContain(name)
      await command('show', [id, 'b/fails'])
      await command('show', [id, 'b/plain'])
      await command('diff', [other, id])
      await command('diff', [id, other])
      const trend = await command('trend')
      expect(trend.value.json.map(({ run_id }) => run_id)).toContain(other)
      await command('report', [id], { out: 'report.html', baseline: other })
      const query = `select (select count(verdict) from items where record like '%one'), (select count(*) from llm_calls), count(*) from runs`
      const queried = await command('sql', [query])
      expect(queried.value).toBeDefined()
      if (name === 'items.jsonl' && isTelling && !isSame) {
        expect(queried.said).toContain(name)
        // Altered bytes keep the file's size, and the trend's rates come from the result.
        if (kind !== 'corrupt') expect(trend.said).toContain(name)
      }

      launchVitest.mockClear()
      await command('resume', [id])
      // A case that is carried over has all that it had.
      for (const kept of launchVitest.mock.calls[0]?.[0].order.plan.exceptCases ?? []) {
        const own = (verdicts) => verdicts.filter(([of]) => of === kept)
        expect(own(opened.value)).toEqual(own(before))
      }
      expect((await command('prune', [], { 'compress-after': '0' })).value).toBeDefined()
      expect((await attempt(() => verdictsOf(join(runsDir, id)))).value).toEqual(opened.value)
      expect(trialsIn(new RunReader(join(runsDir, other)))).toEqual(CASES)
    }
  })
})

test('damaged replies and cache entries are refused, and never replayed', async () => {
  const key = { case_id: 'a/one', trial: 1, attempt: 1 }
  const cacheFiles = fastGlob.sync('.cache/replay/*', { cwd: sound })
  const entry = cacheFiles.find((file) => readFileSync(join(sound, file), 'utf8').includes('"a/one"'))
  const readers = {
    [entry]: () => [...cachedRecordings(join(runsDir, '.cache/replay'), key)].flatMap((one) => one.open().replies),
    'whole/cases/a/one/replies.raw': () => readReplies(join(runsDir, 'whole/cases/a/one')),
  }
  for (const [file, read] of Object.entries(readers)) {
    damage(file, (bytes) => bytes)
    const [bytes, random] = [readFileSync(join(sound, file)), seeded(1)]
    const texts = (replies) => replies.map(({ status, call, body }) => `${status} ${call} ${body}`)
    const before = texts(read())
    for (const change of Array(20).fill(Object.values(DAMAGE)).flat()) {
      writeFileSync(join(runsDir, file), change(bytes, random))
      const { value, said } = await attempt(read)
      if (value) expect(before).toEqual(expect.arrayContaining(texts(value)))
      else expect(said).toContain(file)
    }
  }
})

const without = (pattern) => (bytes) => bytes.toString().replace(pattern, '')
const FAILED_VERDICT = /^.*"item_id":"a\/two".*"grader":"brief".*\n/m

test("a judge's lost verdict is told of once, and neither resume, merge nor prune makes the loss final", async () => {
  damage('whole/items.jsonl', without(FAILED_VERDICT))
  const { said } = await command('resume', ['whole'])
  expect(said).toMatch(
    /^runrecord: \S+items.jsonl is damaged \("brief" has 5 passed, 0 failed.* says 5 passed, 1 failed.*$/,
  )
  expect(launchVitest.mock.lastCall[0].order.plan.exceptCases.sort()).toEqual(
    Object.keys(CASES).filter((id) => id !== 'a/two'),
  )
  for (const reader of [['trend'], ['trend'], ['sql', ['select count(*) from items']]])
    expect((await command(...reader)).said).toBe(said)
  const pruned = await command('prune', [], { 'compress-after': '0', 'drop-after': '0' })
  expect(Object.fromEntries(pruned.value.json.runs.map(({ run_id, action }) => [run_id, action]))).toEqual({
    whole: 'compress',
    packed: 'drop',
  })

  damage('shard/items.jsonl', without(FAILED_VERDICT))
  const { result } = await mergeShards([new RunReader(join(runsDir, 'shard'))], { runsDir })
  expect(result).toMatchObject({ status: 'incomplete', exit_code: 1, problems: [expect.stringContaining('damaged')] })
})

test('resume does not vouch for sources that it cannot check', async () => {
  damage('whole/sources.jsonl', (bytes) => bytes.subarray(1))
  expect((await command('resume', ['whole'])).said).toContain('a change to one could go unseen')
  damage('whole/sources.jsonl', without(/^.*"file":"a\.eval.*\n/gm))
  await command('resume', ['whole'])
  expect(launchVitest.mock.lastCall[0].order.plan.exceptCases.sort()).toEqual(['b/fails', 'b/plain', 'b/twice'])
})

test('a pruned run whose result is damaged still has its verdicts', () => {
  damage('whole/run_result.json', () => '')
  rmSync(join(runsDir, 'whole/cases'), { recursive: true })
  const run = findRuns(runsDir).find(({ id }) => id === 'whole')
  expect([run.status, trialsIn(run)]).toEqual(['incomplete', CASES])
})
