import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { stripVTControlCharacters } from 'node:util'
import { expect, test } from 'vitest'
import { calibrate } from '../../src/analysis/calibration.js'
import command from '../../src/cli/commands/calibrate.js'
import { graded, newRunsDir, storeRun } from '../report/stored.js'

const some = (prefix, length, fields) => Array.from({ length }, (_, at) => ({ case_id: `${prefix}${at}`, ...fields }))
const item = (verdict) => ({ trial: 1, grader: 'tone', verdict })
const itemsOf = (passes, fails, errors = 0) => [
  ...some('p', passes, item('PASS')),
  ...some('f', fails, item('FAIL')),
  ...some('e', errors, item('ERROR')),
]
/** Labels on the first `count` items with this prefix, of which the first `good` pass. */
const labelsOf = (prefix, count, good) =>
  some(prefix, count, item('FAIL')).map((label, at) => (at < good ? { ...label, verdict: 'PASS' } : label))
const LABELS = [...labelsOf('p', 10, 9), ...labelsOf('f', 20, 4)]

function store(runsDir, run_id, items, labels, judge = {}) {
  const cases = items.map(({ case_id, verdict }) => ({
    case_id,
    gradings: [{ ...graded('tone', verdict), grader_sha256: 'v1', ...judge }],
  }))
  const run = storeRun(runsDir, cases, { run_id })
  if (labels) writeFileSync(join(run.dir, 'review.yaml'), JSON.stringify({ labels }))
  return run
}
const run = (runsDir, id, flags = {}) => command.run({ args: [id], flags, runsDir, json: false })

test('the command corrects a run by its own labels, and names one that fits nothing', async () => {
  const runsDir = newRunsDir()
  store(runsDir, 'first', itemsOf(40, 20), [...LABELS, ...labelsOf('typo-', 1, 1)])
  const { text, json, failed } = await run(runsDir, 'first')
  expect([failed, json.judges[0]]).toMatchObject([false, { name: 'tone', raw_rate: 2 / 3, corrected_rate: 2 / 3 }])
  expect(`\n${stripVTControlCharacters(text)}`).toMatchInlineSnapshot(`
    "
          Judge  tone
       Raw rate  66.7% of 60 verdicts
      Corrected  66.7% (95% interval 50.0% to 71.7%) in this run
                 For new cases of the same kind: 95% interval 45.8% to 78.4%
    Sensitivity  90.0% (95% interval 76.5% to 98.4%) of good answers pass
    Specificity  80.0% (95% interval 46.2% to 99.7%) of bad answers fail
       Rests on  30 labels in this run
     Label next  p27
                 p15
                 p32
                 p26
                 p39

        Warning  review.yaml names the case "typo-0", which this run does not have.
       To label  runrecord view first, then the Review tab"
  `)
  await expect(run(runsDir, 'first', { judge: 'tome' })).rejects.toThrow('no judge "tome". Did you mean "tone"?')
  storeRun(runsDir, [{ case_id: 'a' }], { run_id: 'plain' })
  await expect(run(runsDir, 'plain')).rejects.toThrow('No judge gave a verdict in run plain.')
})

test('labels carry over to later runs of the same judge, and to no other', async () => {
  const runsDir = newRunsDir()
  const later = itemsOf(10, 10)
  store(runsDir, 'older', later)
  store(runsDir, 'labelled', itemsOf(40, 20), LABELS)
  store(runsDir, 'only-fails', later, labelsOf('f', 10, 10))
  writeFileSync(join(store(runsDir, 'damaged', later).dir, 'review.yaml'), 'labels: [')
  store(runsDir, 'same', later)
  store(runsDir, 'edited', later, undefined, { grader_sha256: 'v2' })
  const info = { model: 'other', prompt_sha256: null, prompt_ref: null, rubric_version: null, temperature: null }
  store(runsDir, 'other-model', later, undefined, { judge: info })
  const { json } = await run(runsDir, 'same')
  // Sensitivity is 36 of 40 and specificity 16 of 20, so the rate is (0.5 - 0.2) / 0.7.
  expect(json).toMatchObject({
    judges: [{ raw_rate: 0.5, corrected_rate: expect.closeTo(3 / 7), labels: 30, labels_from: ['labelled'] }],
    warnings: [expect.stringContaining('invalid YAML')],
  })
  for (const id of ['older', 'edited', 'other-model'])
    expect(await run(runsDir, id), id).toMatchObject({
      failed: true,
      json: {
        judges: [{ corrected_rate: null, interval: null, labels_needed: 10, refusal: { kind: 'too_few_labels' } }],
      },
    })
})

test('labels on failures alone are too few, and the offered cases are exactly what is lacking', () => {
  const [items, labels] = [itemsOf(60, 40), labelsOf('f', 30, 3)]
  const [before] = calibrate('run', items, labels)
  expect(before.refusal.message).toBe('There are too few labels. Label 5 more in this run.')
  const given = before.next.map((one) => ({ ...item('PASS'), ...one }))
  expect(calibrate('run', items, [...labels, ...given.slice(1)])[0].labels_needed).toBe(1)
  expect(calibrate('run', items, [...labels, ...given])[0].corrected_rate).toBeCloseTo(0.64)
})

test('each item of a verdict is as likely to be offered, whatever the order of the run', () => {
  const items = itemsOf(20, 20)
  const offered = new Map(items.map(({ case_id }) => [case_id, 0]))
  for (let seed = 0; seed < 800; seed++)
    for (const { case_id } of calibrate(`run-${seed}`, items, [])[0].next)
      offered.set(case_id, offered.get(case_id) + 1)
  // 200 are expected, with a standard deviation of 12.
  expect([...offered.values()].filter((times) => Math.abs(times - 200) > 50)).toEqual([])
  expect(calibrate('run', items.toReversed(), [])[0].next).toEqual(calibrate('run', items, [])[0].next)
})

test('a judge that earlier labels do not show to beat chance is refused, but a run of its own is corrected', () => {
  const refusalWith = (right, wrong) => {
    const [pass, fail] = [right, wrong].map((passes) => ({ size: 200, labelled: 10, passes }))
    return calibrate('run', itemsOf(30, 30), [], [{ judge: 'tone', run_id: 'old', pass, fail }])[0].refusal
  }
  expect(refusalWith(5, 5).kind).toBe('no_better_than_chance')
  expect(refusalWith(2, 9).kind).toBe('no_better_than_chance')
  expect(refusalWith(7, 4).message).toMatchInlineSnapshot(
    `"The earlier labels cannot tell this judge from chance, which needs about 24 more there. Label 10 more in this run."`,
  )
  expect(refusalWith(9, 1)).toBeNull()
  expect(calibrate('run', itemsOf(30, 30), [...labelsOf('p', 10, 2), ...labelsOf('f', 10, 9)])[0]).toMatchObject({
    corrected_rate: expect.closeTo(0.55),
    warnings: [expect.stringContaining('no better than chance')],
  })
})

test("a judge's errors stay in both rates, and widen the interval until they are labelled", () => {
  const labels = [...labelsOf('p', 10, 10), ...labelsOf('f', 5, 0)]
  const items = itemsOf(10, 5, 5)
  const [open] = calibrate('run', items, labels)
  expect(open).toMatchObject({ raw_rate: 0.5, corrected_rate: 0.5, interval: { low: 0.5, high: 0.75 } })
  expect(calibrate('run', items, [...labels, ...labelsOf('e', 5, 4)])[0].interval).toEqual({ low: 0.7, high: 0.7 })
  const [pass, fail] = [100, 0].map((passes) => ({ size: 100, labelled: 100, passes }))
  const [carried] = calibrate('run', items, [], [{ judge: 'tone', run_id: 'old', pass, fail }])
  expect([carried.corrected_rate, carried.interval.high > 0.75]).toEqual([expect.closeTo(0.5), true])
  expect(calibrate('run', itemsOf(0, 0, 9), [])[0]).toMatchObject({ corrected_rate: null, labels_needed: 5 })
})

test('a judge that passes everything has a specificity of zero', () => {
  const [judge] = calibrate('run', itemsOf(50, 0), labelsOf('p', 10, 7))
  expect(judge).toMatchObject({ raw_rate: 1, corrected_rate: 0.7, sensitivity: 1, specificity: 0 })
})
