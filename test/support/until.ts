import { execFileSync } from 'node:child_process'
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

/** Waits for all that a detached command started. After Ctrl-C, a command's Vitest outlives it to finish its run. */
export const untilGroupEnds = (leader) =>
  until(() => {
    const table = execFileSync('ps', ['-A', '-o', 'pgid=,stat='], { encoding: 'utf8' })
    return !new RegExp(`^ *${leader} +[^Z ]`, 'm').test(table)
  })
