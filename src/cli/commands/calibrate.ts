import { labelled } from '../../../reporters/terminal/summary.js'
import { earlierLabelsOf, judgedItemsOf } from '../../analysis/calibration/stored-labels.js'
import type { Calibration } from '../../analysis/calibration/types.js'
import { itemText, labelsText, rangeText } from '../../analysis/calibration/wording.js'
import { calibrate } from '../../analysis/calibration.js'
import { didYouMean, UserError } from '../../errors/user-error.js'
import type { Interval } from '../../stats/wilson.js'
import { findRun } from '../../store/find-runs.js'
import { strayLabels } from '../../store/labels.js'
import { readReview } from '../../store/review.js'
import { oneLine, percent, plural, printable } from '../../text/format.js'
import { defineCommand } from '../command.js'

const rateRow = (rate: number | null, interval: Interval | null, meaning: string): string[] =>
  interval ? [`${percent(rate)} (${rangeText(interval)})${meaning}`] : []

function judgeText(judge: Calibration, runId: string): string {
  const { population_interval: wider } = judge
  return labelled([
    ['Judge', oneLine(judge.name)],
    ['Raw rate', `${percent(judge.raw_rate)} of ${plural(judge.items, 'verdict')}`],
    ['Corrected', judge.refusal?.message ?? rateRow(judge.corrected_rate, judge.interval, ' in this run')],
    ['', wider ? `For new cases of the same kind: ${rangeText(wider)}` : []],
    ['Sensitivity', rateRow(judge.sensitivity, judge.sensitivity_interval, ' of good answers pass')],
    ['Specificity', rateRow(judge.specificity, judge.specificity_interval, ' of bad answers fail')],
    ['Rests on', labelsText(judge, runId)],
    ['Warning', judge.warnings],
    ['Label next', judge.next.map(itemText)],
  ])
}

export default defineCommand({
  summary: "Correct each judge's pass rate for its errors, from people's labels",
  args: '<run>',
  flags: { judge: { value: 'name', help: 'Only this judge' } },
  async run({ args: [ref = ''], flags, runsDir }) {
    const run = findRun(ref, runsDir)
    const { items } = judgedItemsOf(run)
    const review = readReview(run.dir)
    const warnings = strayLabels(review, items)
    if (run.status !== 'complete') warnings.push(`Run ${run.id} is ${run.status}, so cases may be missing.`)
    const earlier = earlierLabelsOf(run, { onProblem: (message) => warnings.push(message) })
    const all = calibrate(run.id, items, review?.labels ?? [], earlier)
    if (all.length === 0)
      throw new UserError(
        `No judge gave a verdict in run ${run.id}. Name another run, or add \`judges\` to your cases.`,
      )
    const judges = all.filter(({ name }) => name === (flags.judge ?? name))
    if (judges.length === 0) {
      const hint = didYouMean(
        flags.judge ?? '',
        all.map(({ name }) => name),
      )
      throw new UserError(`Run ${run.id} has no judge "${oneLine(flags.judge ?? '')}".${hint}`)
    }
    const closing = labelled([
      ['Warning', warnings.map(printable)],
      ['To label', judges.some(({ next }) => next.length > 0) ? `runrecord view ${run.id}, then the Review tab` : []],
    ])
    return {
      json: { run_id: run.id, judges, warnings },
      text: [...judges.map((judge) => judgeText(judge, run.id)), closing].join('\n\n').trimEnd(),
      failed: judges.every(({ refusal }) => refusal !== null),
    }
  },
})
