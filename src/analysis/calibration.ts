// Each judge's pass rate, corrected with people's labels. This reads no file, so the report's page runs it too.
import {
  advantageOf,
  carriedRate,
  type Estimate,
  type JudgeSample,
  judgeSample,
  populationInterval,
  type Strata,
  type Stratum,
  sensitivityOf,
  specificityOf,
  stratifiedRate,
} from '../stats/corrected-rate.js'
import type { Interval } from '../stats/wilson.js'
import type { Label } from '../store/review.js'
import { grouped, plural } from '../text/format.js'
import { groupsByJudge, isWeighable, type JudgedItem, type VerdictGroups } from './calibration/groups.js'
import { labelsLacking, nextToLabel } from './calibration/next-labels.js'
import type { Calibration, CalibrationRefusal, EarlierLabels } from './calibration/types.js'

/** Labels carry over once each verdict has this many. */
const LEAST_CARRIED = 5

const total = (
  runs: readonly Strata[],
  field: keyof Stratum,
  verdicts = ['pass', 'fail'] as (keyof Strata)[],
): number => runs.reduce((sum, run) => verdicts.reduce((more, verdict) => more + run[verdict][field], sum), 0)

/** About how many more labels would show the judge to be better than chance; undefined if these runs have too few items. */
function labelsToBeatChance(runs: readonly Strata[]): number | undefined {
  const have = total(runs, 'labelled')
  for (let more = 1; have + more <= total(runs, 'size'); more = Math.ceil(more * 1.1))
    if (advantageOf(judgeSample(runs, 1 + more / have)).low > 0) return more
  return undefined
}

/** The corrected rate from other runs' labels, or why there is none. `advice` ends each refusal. */
function carryOver(
  { pass, fail, error }: VerdictGroups,
  runs: readonly Strata[],
  advice: string,
): Estimate | CalibrationRefusal {
  const sample = judgeSample(runs)
  const advantage = advantageOf(sample)
  if (advantage.low <= 0) {
    const more = advantage.value > 0 ? labelsToBeatChance(runs) : undefined
    const why = more
      ? `The earlier labels cannot tell this judge from chance, which needs about ${grouped(more)} more there.`
      : 'On the earlier labels this judge is no better than chance, so its verdicts say nothing about this run.'
    return { kind: more ? 'too_few_labels' : 'no_better_than_chance', message: `${why} ${advice}` }
  }
  const judged = pass.size + fail.size
  const rate = carriedRate(sample, pass.size, judged)
  if (!rate) {
    const why = 'With the errors that the earlier labels show, no true pass rate would give these verdicts.'
    return { kind: 'labels_do_not_fit', message: `${why} ${advice}` }
  }
  const errored = error.size > 0 ? stratifiedRate([error]) : rate
  const whole = (end: keyof Estimate): number =>
    (rate[end] * judged + errored[end] * error.size) / (judged + error.size)
  return { value: whole('value'), low: whole('low'), high: whole('high') }
}

function warningsOf({ error }: VerdictGroups, sample: JudgeSample | undefined): string[] {
  const warnings: string[] = []
  if (error.size > 0 && error.labelled === 0)
    warnings.push(
      `It errored on ${plural(error.size, 'item')}. Until some are labelled they count as not passing, and the interval allows for all of them to pass.`,
    )
  if (sample && advantageOf(sample).value <= 0)
    warnings.push('It is no better than chance, so the corrected rate owes nothing to its verdicts.')
  return warnings
}

function calibrateJudge(
  name: string,
  groups: VerdictGroups,
  cases: number,
  runId: string,
  earlier: readonly EarlierLabels[],
): Calibration {
  const { pass, fail, error } = groups
  const all = [pass, fail, error]
  const items = pass.size + fail.size + error.size
  const needed = labelsLacking(groups).reduce((sum, lack) => sum + lack, 0)
  const own = isWeighable(groups) ? [{ pass, fail, run_id: runId }] : []
  const isCarried =
    needed > 0 &&
    earlier.length > 0 &&
    pass.size + fail.size > 0 &&
    (['pass', 'fail'] as const).every((verdict) => total(earlier, 'labelled', [verdict]) >= LEAST_CARRIED)
  const runs = isCarried ? [...own, ...earlier] : needed === 0 ? own : []
  const advice = `Label ${grouped(needed)} more in this run.`
  const found: Estimate | CalibrationRefusal = isCarried
    ? carryOver(groups, runs, advice)
    : needed === 0
      ? stratifiedRate(all)
      : { kind: 'too_few_labels', message: `There are too few labels. ${advice}` }
  const [rate, refusal] = 'kind' in found ? [null, found] : [found, null]
  const sample = runs.length > 0 ? judgeSample(runs) : undefined
  const [sensitivity, specificity] = sample ? [sensitivityOf(sample), specificityOf(sample)] : []
  const ends = (estimate?: Estimate | null): Interval | null =>
    estimate ? { low: estimate.low, high: estimate.high } : null
  return {
    name,
    items,
    raw_rate: pass.size / items,
    corrected_rate: rate?.value ?? null,
    interval: ends(rate),
    population_interval: rate && populationInterval(rate, cases),
    sensitivity: sensitivity?.value ?? null,
    sensitivity_interval: ends(sensitivity),
    specificity: specificity?.value ?? null,
    specificity_interval: ends(specificity),
    labels: total(isCarried ? runs : [groups], 'labelled') + error.labelled,
    labels_from: isCarried ? runs.map((run) => run.run_id) : [runId],
    labels_needed: needed,
    refusal,
    warnings: rate ? warningsOf(groups, pass.size > 0 && fail.size > 0 ? sample : undefined) : [],
    next: nextToLabel(groups, `${runId} ${name}`),
  }
}

/** Every judge of a run, by name. The run's own labels are used once there are enough, and until then `earlier`. */
export function calibrate(
  runId: string,
  items: readonly JudgedItem[],
  labels: readonly Label[],
  earlier: readonly EarlierLabels[] = [],
): Calibration[] {
  return Array.from(groupsByJudge(items, labels), ([name, groups]) => {
    const cases = new Set(
      items.flatMap((item) => (item.grader === name && item.verdict !== 'SKIP' ? item.case_id : [])),
    )
    return calibrateJudge(
      name,
      groups,
      cases.size,
      runId,
      earlier.filter(({ judge }) => judge === name),
    )
  }).sort((a, b) => (a.name < b.name ? -1 : 1))
}
