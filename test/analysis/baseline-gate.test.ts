import { describe, expect, test } from 'vitest'
import { baselineGate } from '../../src/analysis/baseline-gate.js'
import { compareItems } from '../../src/analysis/diff/compare.js'
import accept from '../../src/cli/commands/accept.js'
import { findBaseline } from '../../src/plugin/conclude.js'
import { acceptRun } from '../../src/store/acceptance.js'
import { itemsFrom, many, record, scratchRuns, storeRun } from './suite.js'

const file = (stem, count, fields = {}, name = 'case') =>
  many(count, (at) =>
    record(`${stem}/${name} ${at}`, { file: `${stem}.eval.test.ts`, input_sha256: `${name} ${at}`, ...fields }),
  )
const [FAILS, SKIPPED] = [{ pass: false }, { status: 'skipped' }]
const smoke = file('smoke', 1, {}, 'starts')

test.for([
  ['renamed and broken', file('b', 30, FAILS), false, '30 cases followed to another file, 30 regressed'],
  ['renamed', file('b', 30), true, 'over 31 cases'],
  ['removed', [], false, 'only 1 of its 31 cases could be compared'],
  ['skipped', file('a', 30, SKIPPED), false, 'only 1 of its 31'],
  ['given other names', file('a', 30, {}, 'other'), false, 'only 1 of its 31'],
  ['joined by many that pass', [...file('a', 30), ...file('c', 40, {}, 'new')], true, 'over 31 cases'],
  ['joined by many that fail', [...file('a', 30), ...file('c', 40, FAILS, 'new')], false, "31 of this run's 71"],
])('30 of 31 cases are %s', ([, now, met, detail]) => {
  const baseline = storeRun(scratchRuns(), 'old', [...smoke, ...file('a', 30)])
  const { result } = baselineGate(baseline, itemsFrom([...smoke, ...now]))
  expect(result).toMatchObject({ met, detail: expect.stringContaining(detail) })
})

test('a partial run may be small, but not too small to show its regressions', () => {
  const baseline = storeRun(scratchRuns(), 'old', file('a', 30))
  expect(baselineGate(baseline, itemsFrom(file('a', 3)), true).result.met).toBe(true)
  expect(baselineGate(baseline, itemsFrom(file('a', 3, FAILS)), true).result).toMatchObject({
    met: false,
    detail: expect.stringContaining('cannot be told from chance'),
  })
})

test('a baseline from an outage excuses no failure, unless it was accepted', () => {
  const baseline = storeRun(scratchRuns(), 'old', file('a', 30, { status: 'errored' }))
  const against = (fields) => baselineGate(baseline, itemsFrom(file('a', 30, fields))).result
  expect(against(FAILS)).toMatchObject({ met: false, detail: expect.stringContaining('30 compared cases errored') })
  expect(against({}).met).toBe(true)
  acceptRun(baseline, null)
  expect(against(FAILS).met).toBe(true)
})

describe('following a case to another file', () => {
  const followed = (before, after) =>
    compareItems(itemsFrom(before), itemsFrom(after)).renamed.map((one) => `${one.before} > ${one.after}`)

  test('works for a split file, a moved folder and an edited input', () => {
    expect(followed(file('a', 2), [file('a', 2)[0], file('b', 2)[1]])).toEqual(['a/case 1 > b/case 1'])
    expect(followed([...file('x/a', 1), ...file('x/b', 1)], [...file('y/b', 1), ...file('y/a', 1)])).toEqual([
      'x/a/case 0 > y/a/case 0',
      'x/b/case 0 > y/b/case 0',
    ])
    expect(followed(file('a', 2), [file('b', 1)[0], file('b', 2, { input_sha256: 'edited' })[1]])).toHaveLength(2)
  })

  test('never guesses', () => {
    expect(followed(file('a', 2), [...file('b', 2), ...file('c', 2)])).toEqual([])
    expect(followed([...file('a', 2), ...file('b', 2)], file('c', 2))).toEqual([])
    expect(followed(file('a', 2), [...file('a', 2), ...file('copy', 2)])).toEqual([])
    expect(followed(file('a', 2), file('b', 2, { input_sha256: 'another question' }))).toEqual([])
  })
})

test('a run that failed its gate is the baseline only once it is accepted or named', async () => {
  const runsDir = scratchRuns()
  const red = { exit_code: 1, gates: [{ gate: 'baseline', met: false, detail: '' }] }
  storeRun(runsDir, 'no-gate', smoke, { ending: { exit_code: 1 } })
  storeRun(runsDir, 'red', smoke, { ending: red })
  storeRun(runsDir, 'all-skipped', file('a', 1, SKIPPED))
  storeRun(runsDir, 'narrow', smoke, { partial: true, ending: red })
  const baseline = (ref) => findBaseline({ baseline: ref }, null, runsDir)?.id
  const accepting = (...args) => accept.run({ args, flags: { reason: 'Harder cases' }, runsDir, json: false })
  expect([baseline('latest'), baseline('red')]).toEqual(['no-gate', 'red'])
  expect(() => baseline('mistyped/latest')).toThrow('has no such run')
  await expect(accepting()).rejects.toThrow('Run narrow is only a part of the suite')
  expect((await accepting('red')).json).toMatchObject({ acceptance: { reason: 'Harder cases' }, baseline: 'red' })
  expect([baseline('latest'), baseline('previous')]).toEqual(['red', 'no-gate'])
})
