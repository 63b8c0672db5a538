import { expect, test } from 'vitest'
import { blankRecord } from '../../src/record/blank.js'
import { sampled, withProbes } from '../../src/regrade/freeze.js'

// 300 pass. 100 fail the judge and so get four probes each, and 100 fail only an assertion.
const VERDICTS = [...Array(3).fill({ test: 'PASS', j: 'PASS' }), { test: 'FAIL', j: 'FAIL' }, { test: 'FAIL' }]
const outputs = Array.from({ length: 500 }, (_, n) => {
  return { item_id: `c${n}`, trial: 1, probe: null, verdicts: VERDICTS[n % 5], record: blankRecord() }
})
const all = [...withProbes(outputs)]
const sample = (size) => [...sampled(() => all, size)]

test.each([6, 7, 20, 90, 900])('in a sample of %i, each probe has its original', (size) => {
  const chosen = sample(size)
  const originals = chosen.flatMap(({ probe, item_id }) => (probe === null ? item_id : []))
  expect(chosen).toHaveLength(size)
  expect(new Set(chosen.map(({ probe }) => probe)).size).toBe(5)
  expect(chosen.filter(({ item_id }) => !originals.includes(item_id))).toEqual([])
})

test('a sample keeps the proportions, and needs room for one of each', () => {
  const passes = sample(90).filter(({ verdicts }) => verdicts.test === 'PASS')
  expect(Math.abs(passes.length - 30)).toBeLessThanOrEqual(2)
  expect(() => sample(5)).toThrow('--size must be at least 6')
})
