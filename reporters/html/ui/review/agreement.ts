import { cohenKappa } from '../../../../src/stats/kappa.js'
import { labelFinder } from '../../../../src/store/labels.js'
import type { Label } from '../../../../src/store/review.js'
import type { Row } from '../../types.js'

/** How one judge's verdicts compare with a person's labels. */
export interface Agreement {
  judge: string
  /** Rows are the judge's pass and fail, columns the person's. */
  table: [[number, number], [number, number]]
  kappa: number | null
  /** Labelled items on which the judge errored or skipped. They are in no cell. */
  unscored: number
  /** The person's labels that the judge contradicts. */
  disagreements: Label[]
}

/** Each judge's agreement. An item without a label of its own takes the label of its trial as a whole. */
export function agreementOf(rows: readonly Row[], labels: readonly Label[]): Agreement[] {
  const labelOf = labelFinder(labels)
  const found = new Map<string, Agreement>()
  for (const { id, judges } of rows) {
    for (const { name, trials } of judges) {
      for (const [trial, verdict] of trials) {
        const label = labelOf({ case_id: id, trial, grader: name })
        if (!label) continue
        const agreement = found.get(name) ?? {
          judge: name,
          table: [
            [0, 0],
            [0, 0],
          ],
          kappa: null,
          unscored: 0,
          disagreements: [],
        }
        found.set(name, agreement)
        if (verdict === 'ERROR' || verdict === 'SKIP') agreement.unscored++
        else {
          agreement.table[verdict === 'PASS' ? 0 : 1][label.verdict === 'PASS' ? 0 : 1]++
          if (verdict !== label.verdict) agreement.disagreements.push(label)
        }
      }
    }
  }
  return [...found.values()]
    .map((one) => ({ ...one, kappa: cohenKappa(one.table) }))
    .sort((a, b) => (a.judge < b.judge ? -1 : 1))
}
