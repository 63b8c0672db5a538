import { describe, expect, test } from 'vitest'
import { seededRandom } from '../../src/stats/random.js'
import { findCauses } from '../../src/why/search/search.js'
import { SearchStopped } from '../../src/why/search/tries.js'
import { isRight, scenario } from './scenarios.mjs'

const QUESTION = { regressed: ['a', 'b', 'c', 'd'], fixed: [], differences: 8, coupled: [], codeChanged: true }
/** A model that always does the same. */
const steady = (passes) => async (tries) => tries.map(passes)

describe('generated regressions', () => {
  test.each(['one', 'together', 'separate', 'each', 'noise', 'code', 'provider'])('%s', async (kind) => {
    let right = 0
    for (let seed = 0; seed < 20; seed++) {
      const made = scenario(kind, seededRandom(`test ${kind} ${seed}`))
      const result = await findCauses(made.question, made.run)
      right += +isRight(kind, made, result)
      const { proofs, noise, not_restored, not_settled } = result
      const placed = [
        ...proofs.flatMap(({ cases }) => cases),
        ...noise,
        not_restored?.cases ?? [],
        not_settled?.cases ?? [],
      ]
      expect(placed.flat().sort()).toEqual(made.question.regressed.toSorted())
    }
    expect(right).toBeGreaterThanOrEqual(18)
  })
})

test('a change in code that fails half its tries is found, and flaky cases are not taken for one', async () => {
  const timesRight = async (kind, settings) => {
    let right = 0
    for (let seed = 0; seed < 20; seed++) {
      const made = scenario(kind, seededRandom(`test ${kind} ${seed}`), settings)
      right += +isRight(kind, made, await findCauses(made.question, made.run))
    }
    return right
  }
  expect(await timesRight('code', { hurt: 0.5 })).toBeGreaterThanOrEqual(14)
  expect(await timesRight('noise', { flaky: 15 })).toBeGreaterThanOrEqual(18)
})

test('the confirmation uses only tries that nothing else has looked at, each beside its own fresh control', async () => {
  const batches = []
  const { proofs } = await findCauses(QUESTION, async (tries, purpose) => {
    batches.push({ purpose, tries: tries.map((one) => ({ ...one })) })
    return tries.map(({ undo }) => undo.includes(5))
  })
  const { tries } = batches.find(({ purpose }) => purpose.startsWith('Confirming'))
  const [controls, treated] = [
    tries.filter(({ undo }) => undo.length === 0),
    tries.filter(({ undo }) => undo.length > 0),
  ]
  expect(controls.every(({ start }) => start === null)).toBe(true)
  expect(treated.map(({ caseId, start }) => [caseId, start])).toEqual(controls.map(({ caseId, nth }) => [caseId, nth]))
  const count = controls.length
  expect(proofs).toMatchObject([
    { differences: [5], undone: { passes: count, tries: count }, as_is: { passes: 0, tries: count } },
  ])
  const names = batches.flatMap((batch) => batch.tries.map(({ caseId, undo, nth }) => `${caseId} ${undo} ${nth}`))
  expect(new Set(names).size).toBe(names.length)
})

test('a suspect that does not hold on fresh tries is no cause', async () => {
  const result = await findCauses(QUESTION, async (tries, purpose) =>
    tries.map(({ undo }) => undo.includes(5) && !purpose.startsWith('Confirming')),
  )
  expect(result.proofs).toEqual([])
})

test('it names the fixed cases that undoing the cause breaks, and not those that fail either way', async () => {
  const passes = ({ caseId, undo }) =>
    ({ needs: !undo.includes(2), free: true, lucky: false })[caseId] ?? undo.includes(2)
  const { proofs } = await findCauses({ ...QUESTION, fixed: ['needs', 'free', 'lucky'] }, steady(passes))
  expect(proofs).toMatchObject([{ differences: [2], breaks: ['needs'] }])
})

test("a difference that today's code depends on does not hide the cause", async () => {
  const passes = ({ undo }) => undo.includes(1) && !undo.includes(6)
  expect(await findCauses({ ...QUESTION, coupled: [6] }, steady(passes))).toMatchObject({
    proofs: [{ differences: [1], relation: 'alone' }],
    not_restored: null,
  })
})

test('a cause in some cases, and something that no request shows in others', async () => {
  const passes = ({ caseId, undo }) => caseId < 'c' && undo.includes(3)
  expect(await findCauses(QUESTION, steady(passes))).toMatchObject({
    proofs: [{ differences: [3], cases: ['a', 'b'] }],
    not_restored: { cause: 'elsewhere', cases: ['c', 'd'] },
  })
})

test('with no change in requests or code, the world changed', async () => {
  const result = await findCauses(
    { ...QUESTION, differences: 0, codeChanged: false },
    steady(() => false),
  )
  expect(result.not_restored).toMatchObject({ cause: 'world', cases: QUESTION.regressed })
})

test('a search that is stopped says what it has ruled out', async () => {
  const result = await findCauses(QUESTION, async (tries, purpose) => {
    if (purpose === 'Halving 2 suspects') throw new SearchStopped('budget')
    return tries.map(({ undo }) => undo.includes(5))
  })
  expect(result).toMatchObject({
    proofs: [],
    not_settled: { reason: 'budget', cases: QUESTION.regressed, ruled_out: [0, 1, 2, 3, 6, 7] },
  })
})

test('tries that gave no evidence prove nothing', async () => {
  const silent = await findCauses(
    QUESTION,
    steady(() => null),
  )
  expect(silent).toMatchObject({
    proofs: [],
    noise: [],
    not_restored: null,
    not_settled: { cases: QUESTION.regressed },
  })
  const onlyControls = await findCauses(
    QUESTION,
    steady(({ undo }) => (undo.length === 0 ? false : null)),
  )
  expect(onlyControls).toMatchObject({ proofs: [], not_restored: null, not_settled: { cases: QUESTION.regressed } })
})
