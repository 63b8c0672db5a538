import type { Verdict } from '../../../../src/record/schema.js'
import type { LabelTarget } from '../../../../src/store/labels.js'
import type { Row } from '../../types.js'

/** Every item of the index, which is all that a person can label. */
export function itemsIn(rows: readonly Row[]): (LabelTarget & { verdict: Verdict })[] {
  return rows.flatMap(({ id, test, judges }) =>
    [test, ...judges].flatMap(({ name, trials }) =>
      trials.map(([trial, verdict]) => ({ case_id: id, trial, grader: name, verdict })),
    ),
  )
}
