import type { Grading } from '../record/schema.js'

/** In a re-score, the verdicts that the stored attempt was given. */
export class StoredGradings {
  list: readonly Grading[] = []

  /** The verdict by which the judge with this hash failed the record itself, if it did. */
  failureBy(sha256: string): Grading | undefined {
    return this.list.findLast((one) => one.grader_sha256 === sha256 && !one.injection_probe && one.verdict === 'FAIL')
  }
}
