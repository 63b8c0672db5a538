import { isUserError } from '../src/errors/user-error.js'
import { CHECKS, runCheck } from './checks.js'
import { defineMatcher } from './define.js'
import { messageFor } from './shared/finding.js'
import { toMatchTrajectorySnapshot } from './to-match-trajectory-snapshot.js'
import { toPassJudge } from './to-pass-judge.js'
import './types.js'

function matcherFor(name: string): ReturnType<typeof defineMatcher<unknown[]>> {
  return defineMatcher(
    (record, ...args) => {
      try {
        const finding = runCheck(name, record, args)
        return { pass: finding.pass, about: finding.about, message: (negated) => messageFor(finding, negated) }
      } catch (error) {
        // In a test the stack is what points at the faulty assertion, and a `UserError` has none.
        throw isUserError(error) ? new TypeError(error.message) : error
      }
      // Each check weighs the gaps itself, since what it needs depends on its arguments.
    },
    { needs: [] },
  )
}

/** The built-in matchers, for `expect.extend`. */
export const matchers = {
  ...Object.fromEntries(Object.keys(CHECKS).map((name) => [name, matcherFor(name)])),
  toMatchTrajectorySnapshot,
  toPassJudge,
}
