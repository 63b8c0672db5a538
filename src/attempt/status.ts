// Rules for an attempt's status that hold in a run and in a re-score alike.

import type { LlmCall, RunRecord } from '../record/schema.js'

/** The start of a call's `error` when the agent itself gave up on the reply. */
export const CANCELLED = 'Cancelled by the caller'

/** The status after a failed check. An agent that swallows an outage answers poorly through no fault of its prompt. */
export function failedStatus(calls: readonly LlmCall[]): 'failed' | 'errored' {
  const outage = calls.at(-1)?.error
  return outage && !outage.startsWith(CANCELLED) ? 'errored' : 'failed'
}

/** How a `test.fails` case ends. */
export function invertedEnding(hasFailed: boolean): Pick<RunRecord, 'status' | 'error'> {
  return hasFailed
    ? { status: 'passed', error: null }
    : { status: 'failed', error: { name: 'Error', message: 'Expect test to fail' } }
}
