import { currentScope } from '../src/attempt/scope.js'
import { toJudge } from '../src/judge/define.js'
import { gradeLive, gradeRecord, reasonOf } from '../src/judge/grade.js'
import type { Judge } from '../src/judge/types.js'
import { recordPath } from '../src/record/location.js'
import { isTurnRecord } from '../src/record/turn-record.js'
import { printable } from '../src/text/format.js'
import { defineMatcher } from './define.js'

/** The judge passes the record. An advisory judge is recorded and never fails the test. */
export const toPassJudge = defineMatcher(
  async function toPassJudge(record, given: Judge | string) {
    const judge = toJudge(given)
    const scope = currentScope()
    const isLive = scope !== undefined && recordPath(record) === scope.attempt.path && !isTurnRecord(record)
    const grading = await (isLive ? gradeLive(scope, judge) : gradeRecord(scope, judge, record))
    if (judge.advisory) return { pass: this.isNot !== true, message: '' }
    if (grading.verdict === 'ERROR') {
      const message = printable(`Expected a verdict from judge "${judge.name}", but it gave none: ${reasonOf(grading)}`)
      throw Object.assign(new Error(message), { name: 'JudgeError' })
    }
    const outcome = `${grading.verdict === 'PASS' ? 'passed' : 'failed'} with a score of ${grading.score}`
    return {
      pass: grading.verdict === 'PASS',
      about: judge.name,
      message: (negated) =>
        `Expected the agent ${negated ? 'not ' : ''}to pass judge "${judge.name}", but it ${outcome}: ${reasonOf(grading)}`,
    }
  },
  { needs: [] },
)
