import type { JudgedItem } from '../../../../src/analysis/calibration/groups.js'
import type { Row } from '../../types.js'

/** Every item of the index, which is all that a person can label. */
export function itemsIn(rows: readonly Row[]): JudgedItem[] {
  return rows.flatMap(({ id, test, judges }) =>
    [test, ...judges].flatMap(({ name, trials }) =>
      trials.map(([trial, verdict]) => ({ case_id: id, trial, grader: name, verdict })),
    ),
  )
}
