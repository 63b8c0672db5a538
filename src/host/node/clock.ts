// Time as it really passes. These are taken at load, before a test can install fake timers.
import { executionAsyncResource } from 'node:async_hooks'
import { performance } from 'node:perf_hooks'
import timers from 'node:timers'

/** Milliseconds on a steady clock. */
export const now: () => number = performance.now.bind(performance)
/** The real `setTimeout` and `clearTimeout`. */
export const { setTimeout: realTimeout, clearTimeout: clearRealTimeout } = timers
const realImmediate = timers.setImmediate
const RealDate = Date

/** The real date and time, in ISO form. */
export function isoNow(): string {
  return new RealDate().toISOString()
}

/** Resolves after `ms`, or as soon as `signal` aborts. */
export function sleep(ms: number, signal?: AbortSignal): Promise<void> {
  return new Promise((resolve) => {
    const wake = (): void => {
      clearRealTimeout(timer)
      signal?.removeEventListener('abort', wake)
      resolve()
    }
    const timer = realTimeout(wake, signal?.aborted ? 0 : ms)
    signal?.addEventListener('abort', wake)
  })
}

/** Whether the running code was called by a timer. Code that follows an `await` is not. */
export function isInTimer(): boolean {
  return executionAsyncResource().constructor?.name === 'Timeout'
}

/** Resolves once pending I/O has had its turn. */
export function nextTurn(): Promise<void> {
  return new Promise((resolve) => realImmediate(resolve))
}

/** Milliseconds as stored. */
export function rounded(ms: number): number {
  return Math.round(ms * 1000) / 1000
}
