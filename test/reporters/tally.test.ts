import { expect, test } from 'vitest'
import { Tally } from '../../reporters/run-directory/tally.js'
import { itemsOf } from '../../src/store/items.js'
import { grading, record } from '../analysis/suite.js'

test("a case is not put down to its judge when one of Vitest's matchers failed it too", () => {
  const failedJudges = (others) => {
    const one = {
      ...record('a', { gradings: [{ ...grading(), verdict: 'FAIL', score: 0 }] }),
      status: 'failed',
      assertions: [{ matcher: 'toPassJudge', pass: false, negated: false, message: 'Too rude' }],
      error: { name: 'Error', message: 'Too rude', others },
    }
    return new Tally().add([one], itemsOf(one, null)).failedJudges
  }
  const expectation = { nth: 1, subject_sha256: null, claim_sha256: 'c' }
  expect(failedJudges(undefined)).toEqual([grading().grader])
  expect(failedJudges([{ name: 'AssertionError', message: 'expected 1 to be 2', expectation }])).toEqual([])
})
