// A judge's pass rate, corrected with people's labels. Labels are taken to be a random sample within each of the
// judge's verdicts, but not between them: reviewers label failures first.
//
// Every interval is made the same way. Each measured share has its Wilson interval; the figure is worked out with one
// share at a time at its ends; and the distances add in squares (Zou and Donner's MOVER).
import { bisect, Z_95 } from './distributions.js'
import { type Interval, wilson } from './wilson.js'

/** The items that a judge gave one verdict: how many there are, how many have a label, and how many labels pass. */
export interface Stratum {
  size: number
  labelled: number
  passes: number
}

/** A figure with its 95% interval. */
export interface Estimate extends Interval {
  value: number
}

/** A judge's items by its verdict. */
export interface Strata {
  pass: Stratum
  fail: Stratum
}

const ANY: Interval = { low: 0, high: 1 }
const clamped = (value: number, { low, high } = ANY): number => Math.min(high, Math.max(low, value))
const sum = (values: readonly number[]): number => values.reduce((total, value) => total + value, 0)

/** A share that was measured on `count` items. */
function share(value: number, count: number): Estimate {
  return count === Number.POSITIVE_INFINITY
    ? { value, low: value, high: value }
    : { value, ...(wilson(value * count, count) ?? ANY) }
}

/** A function of independent estimates. `variance` is that of any further noise. */
function combined<const Parts extends readonly Estimate[]>(
  parts: Parts,
  figure: (...values: { [At in keyof Parts]: number }) => number,
  variance = 0,
): Estimate {
  const at = (values: number[]): number => figure(...(values as never))
  const values = parts.map((part) => part.value)
  const value = at(values)
  // A share of 0 hides the effect of the shares that it multiplies, so each is also moved from the intervals' middles.
  const starts = [values, parts.map(({ low, high }) => (low + high) / 2)]
  const moves = parts.map((part, index) =>
    starts.flatMap((start) =>
      [part.low, part.high].map((end) => at(start.with(index, end)) - at(start.with(index, part.value)) || 0),
    ),
  )
  const reach = (side: typeof Math.max): number =>
    Math.sqrt(sum(moves.map((some) => side(0, ...some) ** 2)) + Z_95 ** 2 * variance)
  return { value, low: value - reach(Math.min), high: value + reach(Math.max) }
}

/**
 * The share of all these items that would pass if each were labelled. Only the unlabelled ones are uncertain. Those of
 * a stratum without any label count as not passing, and the interval allows for all of them to pass.
 */
export function stratifiedRate(strata: readonly Stratum[]): Estimate {
  const total = sum(strata.map(({ size }) => size))
  const sampled = strata.filter(({ labelled }) => labelled > 0)
  const unknown = total - sum(sampled.map(({ size }) => size))
  const { value, low, high } = combined(
    sampled.map(({ size, labelled, passes }) =>
      share(
        passes / labelled,
        labelled < size ? (labelled * (size - 1)) / (size - labelled) : Number.POSITIVE_INFINITY,
      ),
    ),
    (...rates) => sum(rates.map((rate, at) => rate * (sampled[at] as Stratum).size)),
  )
  const certain = sum(strata.map(({ passes }) => passes))
  const possible = { low: certain, high: certain + total - sum(strata.map(({ labelled }) => labelled)) }
  // The truth is a whole number of items.
  return {
    value: value / total,
    low: clamped(Math.min(value, Math.round(low)), possible) / total,
    high: clamped(Math.max(value, Math.round(high)) + unknown, possible) / total,
  }
}

/** A rate's interval once its `cases` are themselves taken as a sample. For a rate that is known, it is Wilson's. */
export function populationInterval(rate: Estimate, cases: number): Interval {
  const { low, high } = combined([rate, share(rate.value, cases)], (one, other) => one + other - rate.value)
  return { low: clamped(low), high: clamped(high) }
}

/** What labels say about a judge: the share of items that it passes, and of its passes and fails that should pass. */
export type JudgeSample = readonly [passed: Estimate, rightPasses: Estimate, wrongFails: Estimate]

/**
 * The labels of one or more runs, each with a label in every stratum that has items. A label stands for the items of
 * its stratum, and a run weighs as much as its effective number of labels (Kish). `times` multiplies the evidence.
 */
export function judgeSample(runs: readonly Strata[], times = 1): JudgeSample {
  const squares = ({ size, labelled }: Stratum): number => (size === 0 ? 0 : size ** 2 / labelled)
  const weighted = runs.map((run) => {
    const size = run.pass.size + run.fail.size
    return { ...run, size, weight: size / (squares(run.pass) + squares(run.fail)) }
  })
  const over = (part: (run: (typeof weighted)[number]) => number, power = 1): number =>
    sum(weighted.map((run) => run.weight ** power * part(run)))
  const within = (verdict: keyof Strata): Estimate => {
    const size = over((run) => run[verdict].size)
    if (size === 0) return { value: 0.5, ...ANY }
    const passes = over(({ [verdict]: one }) => (one.size === 0 ? 0 : (one.size * one.passes) / one.labelled))
    return share(clamped(passes / size), (times * size ** 2) / over((run) => squares(run[verdict]), 2))
  }
  const size = over((run) => run.size)
  const passed = share(over((run) => run.pass.size) / size, (times * size ** 2) / over((run) => run.size, 2))
  return [passed, within('pass'), within('fail')]
}

/** How often the judge passes an item that should pass, and one that should fail. */
const truePassRate = (passed: number, right: number, wrong: number): number =>
  (passed * right) / (passed * right + (1 - passed) * wrong)
const falsePassRate = (passed: number, right: number, wrong: number): number =>
  truePassRate(passed, 1 - right, 1 - wrong)

function asRate({ value, low, high }: Estimate): Estimate | null {
  return Number.isNaN(value) ? null : { value, low: clamped(low), high: clamped(high) }
}

/** The share of good items that the judge passes; null if no label passes. */
export const sensitivityOf = (sample: JudgeSample): Estimate | null => asRate(combined(sample, truePassRate))

/** The share of bad items that the judge fails; null if no label fails. */
export const specificityOf = (sample: JudgeSample): Estimate | null =>
  asRate(combined(sample, (...shares) => 1 - falsePassRate(...shares)))

/** How much more often an item is good if the judge passes it than if it fails it. Zero is chance. */
export const advantageOf = ([, right, wrong]: JudgeSample): Estimate => combined([right, wrong], (a, b) => a - b)

/**
 * The share of good items among `size` others, of which the judge passed `passed` (Rogan and Gladen). The judge must
 * be better than chance. The interval holds each rate that could have given so many passes; null if none could.
 */
export function carriedRate(sample: JudgeSample, passed: number, size: number): Estimate | null {
  const shares = sample.map(({ value }) => value) as [number, number, number]
  const [good, bad] = [truePassRate(...shares), falsePassRate(...shares)]
  const raw = passed / size
  const expectedAt = (rate: number): Estimate =>
    combined(
      sample,
      (...others) => rate * truePassRate(...others) + (1 - rate) * falsePassRate(...others),
      (rate * good * (1 - good) + (1 - rate) * bad * (1 - bad)) / size,
    )
  const isPlausible = (rate: number): boolean => {
    const { low, high } = expectedAt(rate)
    return low <= raw + 1e-9 && raw - 1e-9 <= high
  }
  const value = clamped((raw - bad) / (good - bad))
  if (!isPlausible(value)) return null
  return {
    value,
    low: isPlausible(0) ? 0 : bisect(0, value, isPlausible),
    high: isPlausible(1) ? 1 : bisect(value, 1, (rate) => !isPlausible(rate)),
  }
}
