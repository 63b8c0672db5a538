// Vitest's own matchers are methods of chai's `Assertion`, which keeps their subject among its flags.
import { chai, type MatcherState, type RunnerTestCase } from 'vitest'

/** One use of a matcher such as `toBe`. */
export interface MatcherUse {
  subject: unknown
  /** The matcher's name, whether it has `.not`, and its arguments. */
  claim: unknown[]
}

/** Is told of each use before it runs, and gives what is to be told of its failure. */
export type MatcherObserver = (use: MatcherUse) => ((message: string) => void) | undefined

/** Observes the matchers that exist now. Those for snapshots are left alone, since they count stack frames. */
export function observePlainMatchers(observe: MatcherObserver): void {
  const methods = chai.Assertion.prototype as unknown as Record<string, (...args: unknown[]) => unknown>
  let isInside = false
  for (const [name, { value: matcher }] of Object.entries(Object.getOwnPropertyDescriptors(methods))) {
    if (!/^to[A-Z]/.test(name) || name.includes('Snapshot') || typeof matcher !== 'function') continue
    methods[name] = function (this: object, ...args) {
      const flag = (key: string): unknown => chai.util.flag(this, key)
      // Some matchers are made of others.
      const onFailure = isInside
        ? undefined
        : observe({ subject: flag('object'), claim: [name, !!flag('negate'), args] })
      if (!onFailure) return matcher.apply(this, args)
      // A soft assertion adds its error to the test's, in place of throwing it.
      const errors = () => (flag('vitest-test') as RunnerTestCase | undefined)?.result?.errors ?? []
      const before = errors().length
      isInside = true
      try {
        const result = matcher.apply(this, args)
        for (const { message } of errors().slice(before)) onFailure(message)
        return result
      } catch (error) {
        if (error instanceof Object && 'message' in error) onFailure(String(error.message))
        throw error
      } finally {
        isInside = false
      }
    }
  }
}

/** The name that a matcher of `expect.extend` was called by; undefined where it is used as an asymmetric one. */
export const calledAs = ({ assertion }: MatcherState): string | undefined =>
  assertion && chai.util.flag(assertion, '_name')
