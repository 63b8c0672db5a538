// Rules for an attempt's status that hold in a run and in a re-score alike.

import type { LlmCall, RunRecord } from '../record/schema.js'

/** The status after a failed check. An agent that swallows an outage answers poorly through no fault of its prompt. */
export function failedStatus(calls: readonly LlmCall[]): 'failed' | 'errored' {
  const last = calls.at(-1)
  return last?.error && last.error_kind !== 'cancelled' ? 'errored' : 'failed'
}

/** How a `test.fails` case ends. */
export function invertedEnding(hasFailed: boolean): Pick<RunRecord, 'status' | 'error'> {
  return hasFailed
    ? { status: 'passed', error: null }
    : { status: 'failed', error: { name: 'Error', message: 'Expect test to fail' } }
}
