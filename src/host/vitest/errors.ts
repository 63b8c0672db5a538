// Vitest turns errors into plain objects, and only their words tell its own apart.
import type { TestError } from 'vitest'

/** Whether Vitest's own timer ended a test or a hook. */
export const isVitestTimeout = ({ message }: { message: string }): boolean =>
  /^(?:Test|Hook) timed out in \d+ms/.test(message)

/** Whether an error is a failed assertion. Those of `expect.extend` matchers are all named `Error`. */
export function isAssertion(error: TestError): boolean {
  return (
    error.name === 'AssertionError' ||
    (error.name === 'Error' &&
      (String(error.constructor).includes('JestExtendError') ||
        /^Snapshot |^expected (?:any )?number of assertion/.test(error.message)))
  )
}

/** Whether the pool raised an error. Those of a test's code are an "Uncaught Exception" or an "Unhandled Rejection". */
export const isPoolError = (error: TestError): boolean => error.type === 'Unhandled Error'
