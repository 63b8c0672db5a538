// One process at a time may change a file that several edit. The lock is a folder, since making one is atomic.
import { mkdirSync, rmSync, statSync } from 'node:fs'
import { codeOf, writeFailure } from './files.js'

/** An edit takes milliseconds, so a lock this old was left by a process that was killed. */
const STALE_MS = 10_000
const RETRY_MS = 5

function tryLock(lock: string): boolean {
  try {
    mkdirSync(lock)
    return true
  } catch (error) {
    if (codeOf(error) !== 'EEXIST') throw error
    const made = statSync(lock, { throwIfNoEntry: false })?.mtimeMs ?? Date.now()
    if (Math.abs(Date.now() - made) > STALE_MS) rmSync(lock, { recursive: true, force: true })
    return false
  }
}

/** Runs `edit` while no other process edits the file at `path`. */
export function withLock<Result>(path: string, edit: () => Result): Result {
  const lock = `${path}.lock`
  try {
    while (!tryLock(lock)) Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, RETRY_MS)
  } catch (error) {
    throw writeFailure(path, error)
  }
  try {
    return edit()
  } finally {
    rmSync(lock, { recursive: true, force: true })
  }
}
