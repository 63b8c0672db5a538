import { expect, test } from 'vitest'
import { checkGates, decide } from '../../src/analysis/gates.js'
import { countVerdicts } from '../../src/store/verdicts.js'

const counts = countVerdicts([...Array(7).fill('PASS'), 'FAIL', 'FAIL', 'ERROR', 'SKIP'])
const totals = {
  cases: counts,
  tags: { refund: counts },
  judges: { polite: { ...counts, mean: 0.75 } },
  cost_usd: 1,
  judge_cost_usd: 0.5,
  unpriced_calls: 0,
}

test.for([
  [{ minPassRate: 0.7, maxErrorRate: 0.1, maxCostUsd: 1.5 }, [true, true, true]],
  [{ minPassRate: 0.71, maxErrorRate: 0.09, maxCostUsd: 1.2 }, [false, false, false]],
  [{ tags: { refund: 0.7, refnud: 0, constructor: 0 } }, [true, false, false]],
  [{ judges: { polite: { minPassRate: 0.8, minMean: 0.75 } } }, [false, true]],
])('%j', ([gate, met]) => {
  expect(checkGates(gate, totals).map((one) => one.met)).toEqual(met)
})

test('an unknown price cannot meet a limit on cost', () => {
  expect(checkGates({ maxCostUsd: 100 }, { ...totals, unpriced_calls: 1 })).toMatchObject([{ met: false }])
})

test('nor can a run with a gap', () => {
  expect(checkGates({ maxCostUsd: 100 }, totals, 2)).toMatchObject([
    { met: false, detail: '$1.50, but a gap in 2 cases may hide more, allows at most $100.00' },
  ])
})

test('a gate forgives only the failures that it counts', () => {
  const failed = [{ id: 'a', verdict: 'FAIL', tags: ['refund'], failedJudges: [] }]
  const gates = [
    undefined,
    { maxCostUsd: 1 },
    { tags: { other: 0 } },
    { maxErrorRate: 1 },
    { tags: { refund: 0 } },
    { minPassRate: 0 },
  ]
  expect(gates.map((gate) => decide(gate, [], failed, []).exit_code)).toEqual([1, 1, 1, 1, 0, 0])
})

test('a rate over few cases does not speak for the many that were skipped or errored', () => {
  const few = countVerdicts(['PASS', 'SKIP', 'SKIP'])
  const failing = (gate, more) => checkGates(gate, { ...totals, ...more }).flatMap((one) => (one.met ? [] : one.gate))
  expect(failing({ minPassRate: 1 }, { cases: few })).toEqual(['maxSkipRate'])
  expect(failing({ minPassRate: 1, maxSkipRate: 0.7 }, { cases: few })).toEqual([])
  expect(failing({ tags: { refund: 1 } }, { tags: { refund: few } })).toEqual(['tags.refund.maxSkipRate'])
  const outage = { polite: { ...countVerdicts(['PASS', 'ERROR', 'ERROR']), mean: 1 } }
  expect(failing({ judges: { polite: { minMean: 0.5 } } }, { judges: outage })).toEqual(['judges.polite.minMean'])
})

test('a judge with no limit forgives nothing, and a baseline only what it compared', () => {
  const failed = [{ id: 'a', verdict: 'FAIL', tags: [], failedJudges: ['polite'] }]
  expect(decide({ judges: { polite: {} } }, [], failed, []).exit_code).toBe(1)
  expect(decide({ baseline: 'latest' }, [], failed, [], new Set(['b'])).exit_code).toBe(1)
  expect(decide({ baseline: 'latest' }, [], failed, [], new Set(['a'])).exit_code).toBe(0)
})
