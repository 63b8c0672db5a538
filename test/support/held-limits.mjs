// Preloaded by `HELD_LIMITS`. A case that must time out after some step cannot know how long that step takes, so it
// takes `heldLimit(n).ms` as its limit, and calls `expire()` once the step is done. Another process does the same by
// making the file `expire-<n>` in the project's root. Each such file ends one timer.
import { existsSync, rmSync, writeFileSync } from 'node:fs'
import timers from 'node:timers'

const STEP_MS = 10_000_000
/** A limit that was paused goes on with what is left of it. */
const MOST_SPENT_MS = 600_000
const fileOf = (n) => `expire-${n}`
const { setTimeout, setInterval, clearInterval } = timers

globalThis.heldLimit = (n) => ({ ms: n * STEP_MS, expire: () => writeFileSync(fileOf(n), '') })

timers.setTimeout = (callback, ms, ...args) => {
  const n = Math.ceil(ms / STEP_MS)
  if (!(n > 0 && n * STEP_MS - ms < MOST_SPENT_MS)) return setTimeout(callback, ms, ...args)
  const timer = setInterval(() => {
    if (!existsSync(fileOf(n))) return
    rmSync(fileOf(n))
    clearInterval(timer)
    callback(...args)
  }, 10)
  return timer
}
