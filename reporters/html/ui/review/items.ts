import type { JudgedItem } from '../../../../src/analysis/calibration/groups.js'
import type { Review } from '../../../../src/store/review.js'
import type { Row } from '../../types.js'

/** Every item of the index, which is all that a person can label. */
export function itemsIn(rows: readonly Row[]): JudgedItem[] {
  return rows.flatMap(({ id, test, judges }) =>
    [test, ...judges].flatMap(({ name, trials }) =>
      trials.map(([trial, verdict]) => ({ case_id: id, trial, grader: name, verdict })),
    ),
  )
}

/** The cases that have a label or a comment. */
export function reviewedRows(rows: readonly Row[], review: Review | undefined): Row[] {
  const ids = new Set([...(review?.labels.map((label) => label.case_id) ?? []), ...Object.keys(review?.feedback ?? {})])
  return rows.filter((row) => ids.has(row.id))
}
