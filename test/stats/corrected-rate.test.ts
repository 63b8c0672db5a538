// With SHOW_FIGURES=1 this prints the figures of docs/calibrate.md.
import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, test } from 'vitest'
import { calibrate } from '../../src/analysis/calibration.js'
import {
  advantageOf,
  carriedRate,
  judgeSample,
  populationInterval,
  sensitivityOf,
  specificityOf,
  stratifiedRate,
} from '../../src/stats/corrected-rate.js'
import { mean } from '../../src/stats/describe.js'
import { seededRandom, shuffled } from '../../src/stats/random.js'
import { wilson } from '../../src/stats/wilson.js'
import { corpus, hasCorpus } from '../support/corpus.js'

const stratum = (size, labelled, passes) => ({ size, labelled, passes })
const rateOf = (items) => items.filter(({ good }) => good).length / items.length
const widthOf = ({ low, high }) => high - low
const withVerdict = (items, verdict) => items.filter((item) => item.verdict === verdict)
const stratumOf = (items, labelled, verdict) => {
  const own = withVerdict(labelled, verdict)
  return stratum(withVerdict(items, verdict).length, own.length, own.filter(({ good }) => good).length)
}

/** How often intervals hold their truth, and their mean width. */
function measure(name, draws) {
  const coverage = mean(draws.map(({ low, high, truth }) => Number(low <= truth && truth <= high)))
  const width = mean(draws.map(widthOf))
  if (process.env.SHOW_FIGURES)
    process.stdout.write(
      `\n${name}: ${draws.length} draws, ${(coverage * 100).toFixed(1)}%, ${(width * 100).toFixed(1)}\n`,
    )
  return { coverage, width }
}

/** Labels of which three quarters are on the judge's fails, or as many as there are fails. */
function mostlyFails(items, count) {
  const fails = withVerdict(items, 'FAIL').slice(0, count * 0.75)
  return [...fails, ...items.filter(({ verdict }) => verdict !== 'FAIL').slice(0, count - fails.length)]
}

test('a label stands for its verdict, however many of each were labelled', () => {
  const run = { pass: stratum(800, 10, 9), fail: stratum(200, 30, 6) }
  expect(stratifiedRate([run.pass, run.fail]).value).toBeCloseTo(0.76)
  const sample = judgeSample([run])
  // Counted without weights, these would be 9 of 15 and 24 of 25.
  expect(sensitivityOf(sample).value).toBeCloseTo(720 / 760)
  expect(specificityOf(sample).value).toBeCloseTo(160 / 240)
  expect(carriedRate(sample, 800, 1000).value).toBeCloseTo(0.76)
})

test("with every item labelled the rate is known, and its population interval is Wilson's", () => {
  const rate = stratifiedRate([stratum(30, 30, 27), stratum(10, 10, 1)])
  expect(rate).toEqual({ value: 0.7, low: 0.7, high: 0.7 })
  expect(populationInterval(rate, 40)).toEqual({
    low: expect.closeTo(wilson(28, 40).low),
    high: expect.closeTo(wilson(28, 40).high),
  })
})

test('items without any label may all pass or all fail', () => {
  expect(stratifiedRate([stratum(8, 8, 6), stratum(2, 0, 0)])).toEqual({ value: 0.6, low: 0.6, high: 0.8 })
})

test("runs with other pass rates pool to the judge's own errors, and more runs narrow them", () => {
  // Both have a sensitivity of 90% and a specificity of 80%.
  const runs = [
    { pass: stratum(550, 55, 45), fail: stratum(450, 90, 10) },
    { pass: stratum(760, 38, 36), fail: stratum(240, 60, 20) },
  ]
  const both = judgeSample(runs)
  expect([sensitivityOf(both).value, specificityOf(both).value]).toEqual([expect.closeTo(0.9), expect.closeTo(0.8)])
  for (const run of runs) expect(widthOf(specificityOf(both))).toBeLessThan(widthOf(specificityOf(judgeSample([run]))))
})

test('a raw rate that the judge could not give has no corrected rate', () => {
  const sample = judgeSample([{ pass: stratum(500, 200, 160), fail: stratum(500, 200, 40) }])
  expect(carriedRate(sample, 1000, 1000)).toBeNull()
  expect(carriedRate(sample, 810, 1000)).toMatchObject({ value: 1, high: 1 })
})

test.for([
  [0.95, 0.95, 0.5, 0.8, 0.16],
  [0.9, 0.8, 0.6, 0.9, 0.18],
  [0.9, 0.8, 0.8, 0.5, 0.48],
  [0.75, 0.7, 0.5, 0.7, 0.48],
])(
  'labels carry over: sensitivity %s, specificity %s, true rate from %s to %s',
  ([hits, rejects, before, after, widest]) => {
    const random = seededRandom('carried')
    const runOf = (rate, length) =>
      Array.from({ length }, () => {
        const good = random() < rate
        return { good, verdict: random() < (good ? hits : 1 - rejects) ? 'PASS' : 'FAIL' }
      })
    const draws = Array.from({ length: 1000 }, () => {
      const [first, later] = [runOf(before, 400), runOf(after, 200)]
      const labelled = mostlyFails(first, 100)
      const sample = judgeSample([
        { pass: stratumOf(first, labelled, 'PASS'), fail: stratumOf(first, labelled, 'FAIL') },
      ])
      const rate = advantageOf(sample).low > 0 && carriedRate(sample, withVerdict(later, 'PASS').length, later.length)
      return rate ? [{ ...rate, truth: rateOf(later) }] : []
    }).flat()
    const { coverage, width } = measure(`carried ${[hits, rejects, before, after]}`, draws)
    expect(draws.length).toBeGreaterThan(950)
    expect(coverage).toBeGreaterThanOrEqual(0.93)
    expect(width).toBeLessThan(widest)
  },
)

test('in a small run, where the judge often makes no visible mistake, its sensitivity is not overstated', () => {
  const random = seededRandom('small')
  const draws = Array.from({ length: 1000 }, () => {
    const items = Array.from({ length: 15 }, () => {
      const good = random() < 0.85
      return { good, verdict: random() < (good ? 0.85 : 0.2) ? 'PASS' : 'FAIL' }
    })
    const [pass, fail] = ['PASS', 'FAIL'].map((verdict) =>
      stratumOf(items, withVerdict(items, verdict).slice(0, 5), verdict),
    )
    const sensitivity = sensitivityOf(judgeSample([{ pass, fail }]))
    return sensitivity ? [{ ...sensitivity, truth: 0.85 }] : []
  }).flat()
  expect(measure('sensitivity', draws).coverage).toBeGreaterThanOrEqual(0.93)
})

// A pair counts as passing if its first output is the better one, by LLMBar's authors or by the judge.
describe.skipIf(!hasCorpus).each(['Natural', 'GPTOut', 'Manual'])('LLMBar %s', (set) => {
  const itemsOf = (judge) =>
    JSON.parse(readFileSync(join(corpus, 'llmbar', set, judge, 'result.json'), 'utf8')).map(
      ({ label, results }, at) => ({
        case_id: String(at),
        trial: 1,
        grader: judge,
        verdict: { 1: 'PASS', 2: 'FAIL' }[results.at(-1)['swap = False'].winner] ?? 'ERROR',
        good: label === 1,
      }),
    )
  const labelOf = (item) => ({ ...item, verdict: item.good ? 'PASS' : 'FAIL' })
  const ways = { 'at random': (items) => items.slice(0, 40), 'mostly on fails': (items) => mostlyFails(items, 40) }

  test.for(['GPT-4', 'ChatGPT', 'LLaMA2'].flatMap((judge) => Object.keys(ways).map((way) => [judge, way])))(
    '%s, 40 labels %s: the interval holds the true rate, and is narrower than that of the labels alone',
    ([judge, way]) => {
      const [items, random] = [itemsOf(judge), seededRandom(`${set} ${judge} ${way}`)]
      const draws = Array.from({ length: 1000 }, () => {
        const labelled = ways[way](shuffled(items, random))
        const strata = ['PASS', 'FAIL', 'ERROR'].map((verdict) => stratumOf(items, labelled, verdict))
        return { ...stratifiedRate(strata), truth: rateOf(items), labelled }
      })
      const { coverage, width } = measure(`${set} ${judge} ${way}`, draws)
      expect(coverage).toBeGreaterThanOrEqual(0.93)
      // No interval can be much narrower than the spread of the estimates themselves.
      const spread = Math.sqrt(mean(draws.map(({ value, truth }) => (value - truth) ** 2)))
      expect(width).toBeLessThan(1.6 * 2 * 1.96 * spread)
      expect(width).toBeLessThan(0.85 * widthOf(wilson(40 * rateOf(items), 40)))
      for (const { labelled, value, low, high } of draws.slice(0, 20))
        expect(calibrate('run', items, labelled.map(labelOf))[0]).toMatchObject({
          corrected_rate: value,
          interval: { low, high },
        })
    },
  )

  test('ChatGPT carries over only where it is better than chance', () => {
    const items = itemsOf('ChatGPT')
    const earlier = {
      judge: 'ChatGPT',
      run_id: 'old',
      pass: stratumOf(items, items, 'PASS'),
      fail: stratumOf(items, items, 'FAIL'),
    }
    const [{ refusal }] = calibrate('new', items, [], [earlier])
    expect(refusal?.kind).toBe(set === 'Natural' ? undefined : 'no_better_than_chance')
  })
})
