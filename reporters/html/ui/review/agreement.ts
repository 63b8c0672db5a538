import { cohenKappa } from '../../../../src/stats/kappa.js'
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
  const byItem = new Map(labels.map((label) => [JSON.stringify([label.case_id, label.trial, label.grader]), label]))
  const labelled = new Set(labels.map((label) => label.case_id))
  const found = new Map<string, Agreement>()
  for (const { id, test, judges } of rows.filter((row) => labelled.has(row.id))) {
    for (const { name, trials } of judges) {
      for (const [trial, verdict] of trials) {
        const label =
          byItem.get(JSON.stringify([id, trial, name])) ?? byItem.get(JSON.stringify([id, trial, test.name]))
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
