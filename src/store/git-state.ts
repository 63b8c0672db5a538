import { execFile } from 'node:child_process'
import type { RunConfig } from './schema.js'

/** The commit and whether there are uncommitted changes; nulls outside git. */
export function gitState(cwd: string): Promise<RunConfig['git']> {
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
