import { execFile } from 'node:child_process'
import type { RunConfig } from './schema.js'

let ahead: { cwd: string; until: number; state: Promise<RunConfig['git']> } | undefined

/** Starts git for a run that is about to start, so that the run need not wait for it. The answer is good for a second. */
export function askGitAhead(cwd: string): void {
  ahead = { cwd, until: performance.now() + 1000, state: askGit(cwd) }
}

/** The commit and whether there are uncommitted changes; nulls outside git. */
export function gitState(cwd: string): Promise<RunConfig['git']> {
  const asked = ahead
  ahead = undefined
  return asked?.cwd === cwd && performance.now() < asked.until ? asked.state : askGit(cwd)
}

function askGit(cwd: string): Promise<RunConfig['git']> {
  return new Promise((resolve) => {
    const args = ['--no-optional-locks', 'status', '--porcelain=v2', '--branch', '--no-ahead-behind']
    execFile('git', args, { cwd, maxBuffer: 1 << 28, timeout: 30_000 }, (error, stdout) => {
      if (error) return resolve({ sha: null, dirty: null, branch: null })
      resolve({
        sha: /^# branch\.oid ([0-9a-f]+)$/m.exec(stdout)?.[1] ?? null,
        dirty: /^[^#\n]/m.test(stdout),
        branch: /^# branch\.head ([^(\n].*)$/m.exec(stdout)?.[1] ?? null,
      })
    })
  })
}
