import { readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { trendOf } from '../../src/analysis/trend.js'
import { sha256 } from '../../src/json/hash.js'
import { addRationale } from '../../src/store/rationales.js'
import { grading, many, RUBRIC, record, scratchRuns, storeRun } from './suite.js'

const suite = ({ rubric, ...fields } = {}) =>
  many(4, (at) => record(`c${at}`, { pass: at > 0, gradings: [grading({ rubric })], ...fields }))

test('marks what changed since the last run of the same name', () => {
  const runsDir = scratchRuns()
  const hashes = { from_sha256: sha256(RUBRIC), to_sha256: sha256('Be kind.'), modules_sha256: null }
  addRationale(runsDir, { from: 'a.md', to: 'b.md', ...hashes, text: 'Tone matters.', recorded_at: '2026-01-01' })
  const runs = [
    storeRun(runsDir, 'first', suite({ final_message: 'A thorough réfund policy' })),
    storeRun(runsDir, 'other', suite({ model: 'agent-9' }), { name: 'other' }),
    storeRun(runsDir, 'outage', suite({ llm_calls: [], prompt_version: null })),
    storeRun(runsDir, 'model', suite({ model: 'agent-2' })),
    storeRun(runsDir, 'rest', suite({ model: 'agent-2', prompt: 'New.', rubric: 'Be kind.', dataset_version: 'v2' })),
  ]
  const points = trendOf(runs.toReversed(), runsDir)
  expect(points[0]).toMatchObject({
    cases: { pass_rate: 0.75 },
    cost_usd: 0.04,
    output_length: 24,
    rubric_vocabulary: 0.5,
  })
  expect(points.map(({ marks }) => marks.map(({ kind }) => kind).join())).toEqual([
    '',
    '',
    '',
    'model',
    'prompt,judge,dataset,rationale',
  ])
  expect([points[3].marks[0].detail, points[4].marks[3].detail]).toEqual(['agent-1 → agent-2', 'Tone matters.'])
})

test('uses its cache, and does without one that is damaged or cannot be written', () => {
  const runsDir = scratchRuns()
  const runs = [storeRun(runsDir, 'a', suite())]
  const cold = trendOf(runs, runsDir)
  const [items, cache] = [join(runs[0].dir, 'items.jsonl'), join(runsDir, '.cache/trend')]
  const stored = readFileSync(items)
  writeFileSync(items, ' '.repeat(stored.length))
  expect(trendOf(runs, runsDir)).toEqual(cold)
  writeFileSync(items, stored)
  writeFileSync(join(cache, readdirSync(cache)[0]), '{"digest":{}}')
  expect(trendOf(runs, runsDir)).toEqual(cold)
  rmSync(cache, { recursive: true })
  writeFileSync(cache, '')
  expect(trendOf(runs, runsDir)).toEqual(cold)
})

test('marks an edit to a judge whose served model is unknown, and takes an outage for no change', () => {
  const runsDir = scratchRuns()
  const judged = ([rubric, model], at) => {
    const one = grading({ rubric })
    return storeRun(runsDir, `r${at}`, [record('a', { gradings: [{ ...one, judge: { ...one.judge, model } }] })])
  }
  const runs = [
    ['A', null],
    ['B', null],
    ['B', 'm1'],
    ['B', null],
    ['B', 'm2'],
  ].map(judged)
  expect(trendOf(runs, runsDir).map(({ marks }) => marks.map(({ kind }) => kind).join())).toEqual([
    '',
    'judge',
    '',
    '',
    'judge',
  ])
})

test('a mark names only the first few of many prompts', () => {
  const runsDir = scratchRuns()
  const runs = ['a', 'b'].map((id) =>
    storeRun(
      runsDir,
      id,
      many(8, (at) => record(`c${at}`, { prompt: id + at })),
    ),
  )
  expect(trendOf(runs, runsDir)[1].marks[0].detail).toMatch(/^.{60,80} and 5 more → .{60,80} and 5 more$/)
})
