import { expect, test } from 'vitest'
import { jobSummary } from '../../reporters/markdown/job-summary.js'
import { grading, many, record, scratchRuns, storeRun } from '../analysis/suite.js'

const failing = (id, message, more = {}) => record(id, { pass: false, error: { name: 'Error', message }, ...more })

test('gives the totals, gates, problems, failed cases and flips', () => {
  const runs = scratchRuns()
  const baseline = storeRun(runs, 'old', [record('a'), record('b')])
  const ending = {
    gates: [
      { gate: 'maxCostUsd', met: true, detail: 'within' },
      { gate: 'passRate', met: false, detail: 'too low' },
    ],
    problems: ['A worker died.'],
  }
  const cases = [
    record('a', { gradings: [grading()], tags: ['refund'] }),
    failing('b', 'No refund\nwas issued\n\nTool calls: none'),
  ]
  const text = jobSummary(storeRun(runs, 'new', cases, { ending }), baseline)
  expect(text).toMatch(/^## ❌ Evals failed\n/)
  expect(text).toContain('| 50.0% (95% interval 9.5% to 90.5%) | 1 | 1 | 0 | 0 |')
  expect(text).toContain('| passRate | FAILED | too low |\n| maxCostUsd | met | within |')
  expect(text).toContain('| problem | A worker died. |')
  expect(text).toContain('| 1 | No refund (new) | b | No refund was issued |')
  expect(text).toMatch(/\| quality \| 100.0%.*\| refund \| 100.0%.*\| b \| PASS → FAIL \|/s)
  expect(jobSummary(baseline, undefined)).toMatch(/^## ✅ Evals passed\n(?!.*did not pass)/s)
})

test('a run without a result is incomplete, and still counted', () => {
  const text = jobSummary(storeRun(scratchRuns(), 'killed', [record('a')], { ending: null }), undefined)
  expect(text).toMatch(/Evals incomplete.*\| 1 \| 0 \| 0 \| 0 \|/s)
})

test("users' text is inert, and the size is bounded", () => {
  const markup = `<img src=x> ![a](http://x) @team | \n# h \u001b[31m${'語'.repeat(2000)}`
  const cases = many(120, (at) => failing(`${at}${markup}`, markup, { tags: [`${at}${markup}`] }))
  const ending = {
    gates: many(200, () => ({ gate: markup, met: false, detail: markup })),
    problems: many(200, () => markup),
  }
  const text = jobSummary(storeRun(scratchRuns(), 'big', cases, { ending }), undefined)
  expect(text).not.toMatch(/(?<!\\)[<[]|@team|http:\/|^# h/m)
  expect(text).not.toContain('\u001b')
  expect(text).toContain('and 70 more')
  expect(Buffer.byteLength(text)).toBeLessThan(2 ** 18)
})
