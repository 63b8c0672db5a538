// What a record's errors are: those of a matcher, of a judge, or of the test's own code.
import type { Assertion, RunRecord, StoredFailure } from './schema.js'

/** Every error of an attempt, the deciding one first. */
export const failuresOf = ({ error }: RunRecord): StoredFailure[] => (error ? [error, ...(error.others ?? [])] : [])

/** Whether an assertion is a judge's verdict. A judge under `.not` counts as any other matcher. */
export const isJudged = ({ matcher, negated }: Assertion): boolean => matcher === 'toPassJudge' && !negated

/** Whether an error is an assertion's. Vitest makes it anew from the message alone, so that is all that links them. */
export const isErrorOf = ({ pass, message }: Assertion, error: StoredFailure): boolean =>
  !pass && !!message && error.message.includes(message)

/** Whether an attempt's deciding error is a judge's verdict, or its lack of one. */
export function isJudgesError({ error, failing_judge, assertions }: RunRecord): boolean {
  if (!error) return false
  if (error.name === 'JudgeError' || (error.name === 'AssertionError' && failing_judge !== null)) return true
  return assertions.some((one) => isJudged(one) && isErrorOf(one, error))
}
