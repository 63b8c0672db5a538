import type { Verdict } from '../../record/schema.js'
import type { Strata, Stratum } from '../../stats/corrected-rate.js'
import { type LabelTarget, labelFinder } from '../../store/labels.js'
import type { Label } from '../../store/review.js'
import { TEST } from '../diff/side.js'

/** One verdict that a person could label. */
export type JudgedItem = LabelTarget & { verdict: Verdict }

/** A judge's items of one verdict, with those that have no label yet. */
export interface VerdictGroup extends Stratum {
  unlabelled: JudgedItem[]
}

/** A judge's items, by its verdict. */
export type VerdictGroups = Record<'pass' | 'fail' | 'error', VerdictGroup>

/** Each judge's items by its verdict, without those that it skipped. */
export function groupsByJudge(items: Iterable<JudgedItem>, labels: readonly Label[]): Map<string, VerdictGroups> {
  const labelOf = labelFinder(labels)
  const empty = (): VerdictGroup => ({ size: 0, labelled: 0, passes: 0, unlabelled: [] })
  const judges = new Map<string, VerdictGroups>()
  for (const item of items) {
    if (item.grader === TEST || item.verdict === 'SKIP') continue
    const groups = judges.get(item.grader) ?? { pass: empty(), fail: empty(), error: empty() }
    judges.set(item.grader, groups)
    const group = item.verdict === 'PASS' ? groups.pass : item.verdict === 'FAIL' ? groups.fail : groups.error
    const label = labelOf(item)
    group.size++
    if (label) group.labelled++
    else group.unlabelled.push(item)
    if (label?.verdict === 'PASS') group.passes++
  }
  return judges
}

/** Whether a run's labels can be weighted: each verdict that the judge gave has one. */
export const isWeighable = ({ pass, fail }: Strata): boolean =>
  pass.size + fail.size > 0 && [pass, fail].every(({ size, labelled }) => size === 0 || labelled > 0)
