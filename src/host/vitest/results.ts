// Vitest reads a test's `result` again after our hook, so what we write there decides how the test ends.
import type { RunnerTestCase, TestError } from 'vitest'
import { toStoredError } from '../../record/storable.js'

/** What `context.skip()` leaves on a result, which Vitest's types leave out. */
type SkipResult = { state: string; pending?: boolean; note?: string } | undefined

/** Whether a running test skipped itself, or Vitest cancelled it. */
export function wasSkipped(test: RunnerTestCase): boolean {
  const result: SkipResult = test.result
  return result?.pending === true || result?.state === 'skip'
}

/** The reason that a test gave when it skipped itself. */
export const skipNote = (test: RunnerTestCase): string | null => (test.result as SkipResult)?.note ?? null

/** Replaces how a test stands, and takes back a skip. */
export function setResult({ result }: RunnerTestCase, state: 'pass' | 'fail', errors?: TestError[]): void {
  if (result) Object.assign(result, { state, errors, pending: false, note: undefined })
}

/** Fails a test whose body and hooks have run. */
export function fail({ result }: RunnerTestCase, error: unknown): void {
  if (!result) return
  result.state = 'fail'
  result.errors = [...(result.errors ?? []), toStoredError(error)]
}

/** Marks a test as skipped. Vitest's `skip` says so by throwing. */
export function skip(test: RunnerTestCase, reason: string): void {
  try {
    test.context.skip(reason)
  } catch {
    Object.assign(test.result ?? {}, { note: reason })
  }
}

/** `annotate` refuses a test that has its result, which it asks before it returns. */
export function linkRecord({ context, result }: RunnerTestCase, path: string): Promise<unknown> | undefined {
  if (!result) return undefined
  const { state } = result
  result.state = 'run'
  const sent = context.annotate('Record', { path, contentType: 'application/json' })
  result.state = state
  return sent
}

/** Whether Vitest will try again after this attempt failed. */
export function willRetry({ retry }: RunnerTestCase, attempt: number, error: TestError | undefined): boolean {
  const { count = 0, condition } = typeof retry === 'object' ? retry : { count: retry, condition: undefined }
  if (attempt > count || !error) return false
  if (condition instanceof RegExp) return condition.test(error.message)
  return typeof condition === 'function' ? condition(error) : true
}
