// A worker that is killed can clean up nothing. So a shell waits on a pipe from it, and starts Node to do the
// work only if that pipe closes before the worker has said that all is well.

import { spawn } from 'node:child_process'
import type { Socket } from 'node:net'
import { unwatched } from '../boundary/site.js'

const SCRIPT = 'while read -r line; do [ "$line" = done ] && exit; last=$line; done; exec "$0" -e "$1" -- "$2" "$last"'

/** Work that waits for this worker's death. */
export interface Guard {
  /** Gives the work its second argument. */
  tell(value: string): void
  dismiss(): void
}

/** Calls `work` in another process if this one dies first. It is sent as source, so it may use only globals. */
export function guard(work: (first: string, second: string) => void, first: string): Guard {
  // Windows has no such shell, and itself ends the children of a Node process that dies.
  if (process.platform === 'win32') return { tell() {}, dismiss() {} }
  const source = `(${work})(...process.argv.slice(1))`
  const shell = unwatched(() =>
    spawn('/bin/sh', ['-c', SCRIPT, process.execPath, source, first], {
      cwd: '/',
      env: { PATH: process.env.PATH, ELECTRON_RUN_AS_NODE: '1' },
      detached: true,
      stdio: ['pipe', 'ignore', 'ignore'],
    }),
  )
  const pipe = shell.stdin as Socket | undefined
  shell.on('error', () => {}).unref()
  pipe?.on('error', () => {}).unref()
  return { tell: (value) => pipe?.write(`${value}\n`), dismiss: () => pipe?.end('done\n') }
}
