import { readdirSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { digestOf } from '../../src/analysis/trend/digest.js'
import { findRuns } from '../../src/store/find-runs.js'
import { RunReader } from '../../src/store/open-run.js'
import { grading, many, record, scratchRuns, storeRun } from '../analysis/suite.js'

const reversed = (_, value) =>
  value && typeof value === 'object' && !Array.isArray(value)
    ? Object.fromEntries(Object.entries(value).reverse())
    : value
const edit = (path, change) => writeFileSync(path, change(readFileSync(path, 'utf8')))
const stored = (runsDir, count) =>
  storeRun(
    runsDir,
    'r',
    many(count, (at) => record(`case-${at}`, { final_message: `é ,"tags": ${at}`, gradings: [grading()] })),
  )

test('a run reads the same with its JSON spaced otherwise and its keys in another order', () => {
  const run = stored(scratchRuns(), 3)
  const read = (one) => [one.config, one.result, [...one.allItems()], [...one.cases()], digestOf(one, scratchRuns())]
  const before = read(run)
  for (const name of readdirSync(run.dir, { recursive: true })) {
    const spaced = (text, indent) => JSON.stringify(JSON.parse(text), reversed, indent)
    if (name.endsWith('.json')) edit(join(run.dir, name), (text) => spaced(text, 5))
    if (name.endsWith('.jsonl'))
      edit(join(run.dir, name), (text) => text.replace(/[^\n]+/g, (line) => spaced(line, 1).replaceAll('\n', '')))
  }
  const again = new RunReader(run.dir)
  expect(read(again)).toEqual(before)
  expect(before[4].output_length).toBe(12)
  expect(again.damage.size).toBe(0)
})

test('the index of a large result is made again when it is damaged or the result has changed', () => {
  const runsDir = scratchRuns()
  const { dir, result } = stored(runsDir, 200)
  const listed = () => findRuns(runsDir)[0].result
  expect([listed(), listed()]).toEqual([result, result])
  const folder = join(runsDir, '.cache/totals')
  edit(join(folder, readdirSync(folder)[0]), (text) => text.replace('"passed":200', '"passed":199'))
  expect(listed()).toEqual(result)
  edit(join(dir, 'run_result.json'), (text) => text.replace('"exit_code": 0', '"exit_code": 17'))
  expect(listed().exit_code).toBe(17)
})

test('damage and a newer format are told apart by their codes', () => {
  const { dir } = stored(scratchRuns(), 1)
  const path = join(dir, 'run_result.json')
  const told = []
  writeFileSync(path, '{')
  expect(new RunReader(dir, { onDamage: (error) => told.push(error.code) }).result).toBeNull()
  expect(told).toEqual(['damaged'])
  writeFileSync(path, '{"format_version":99}')
  expect(() => new RunReader(dir)).toThrow(expect.objectContaining({ code: 'newer_format' }))
})
