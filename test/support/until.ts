import { existsSync, readFileSync } from 'node:fs'
import { vi } from 'vitest'

/** Options for a wait that only a fault can use up. */
export const PATIENCE = { timeout: 90_000, interval: 25 }

/** Waits for something that another process will bring about. */
export const until = (check) => vi.waitUntil(check, PATIENCE)

/** Whether a process has ended. An orphan that nobody reaps stays as a zombie, which still takes signals. */
export function hasEnded(pid) {
  try {
    process.kill(pid, 0)
    return existsSync('/proc') && /\) Z /.test(readFileSync(`/proc/${pid}/stat`, 'utf8'))
  } catch {
    return true
  }
}
