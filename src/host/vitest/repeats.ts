// Trials ride on Vitest's `repeats`, which can be neither ended early nor given another name.
import type { RunnerTestCase, TestError } from 'vitest'
import { toStoredError } from '../../record/storable.js'
import { isVitestTimeout } from './errors.js'

/**
 * Repeats a test until it has run as often as `count` says by then. Vitest reads `repeats` once, but compares its
 * counter with that value before each repeat, so the value can be an object whose number changes.
 */
export function repeatUntil(test: RunnerTestCase, count: () => number): void {
  test.repeats = { valueOf: () => count() - 1 } as number
}

/**
 * The errors of a case's failed trials, for its result. Vitest 5 prints errors from its list of attempts, and would
 * label them all as the last repeat. That list is left empty, and each error names its trial.
 */
export function errorsByTrial(
  { result }: RunnerTestCase,
  failures: readonly { trial: number; errors: TestError[] }[],
): TestError[] {
  if (!result || !('attempts' in result)) return failures.flatMap(({ errors }) => errors)
  // Vitest adds the last attempt after our hook has returned.
  Object.assign(result, { attempts: Object.defineProperty([], 'push', { value: () => 0 }) })
  return failures.flatMap(({ trial, errors }) =>
    errors.map((error) => {
      const message = `Trial ${trial}: ${error.message}`
      // Vitest prints errors with equal stacks as one, which would give them all the first one's trial.
      return { ...error, message, stack: error.stack?.replace(error.message, () => message) }
    }),
  )
}

/** Whether the run was cancelled. Vitest 4 also leaves the signal aborted after a timeout of an earlier attempt. */
export const isCancelled = ({ context: { signal } }: RunnerTestCase): boolean =>
  signal.aborted && !isVitestTimeout(toStoredError(signal.reason))

/** Vitest 4 carries the count for `expect.assertions` from one attempt to the next. */
export function resetAssertionCount({ context }: RunnerTestCase): void {
  context.expect.setState({ assertionCalls: 0, isExpectingAssertions: false, expectedAssertionsNumber: null })
}
