// What the processes of a run tell each other without waiting: small files in the run's private folder.
import { existsSync, readdirSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { isLoopback, type SightRules } from '../plan/sight.js'

/** Keeps a note until the function that it gives is called. */
function keep({ folder }: SightRules, name: string): () => void {
  try {
    if (folder) writeFileSync(join(folder, name), '')
  } catch {
    // The run is over, and its folder is gone.
  }
  return () => void (folder && rmSync(join(folder, name), { force: true }))
}

/** Notes that the server on this port is in sight. */
export function noteServer(rules: SightRules, port: number): () => void {
  return keep(rules, `port-${port}`)
}

/** Takes back the note of a server that was ended before it could do so itself. */
export function forgetServer({ folder }: SightRules, port: number): void {
  if (folder) rmSync(join(folder, `port-${port}`), { force: true })
}

/** Whether a URL leads to a server whose model calls are seen. */
export function isInSight({ folder }: SightRules, { hostname, port }: URL): boolean {
  return folder !== '' && isLoopback(hostname) && existsSync(`${folder}/port-${port}`)
}

/** Notes that a program which is not in sight is running. It may be the server that a request goes to. */
export function noteProgram(rules: SightRules, pid: number): () => void {
  return keep(rules, `program-${pid}`)
}

/** Whether this run has started such a program, and it is still running. */
export function hasUnseenProgram({ folder }: SightRules): boolean {
  return existsSync(folder) && readdirSync(folder).some((name) => name.startsWith('program-'))
}

/** The socket of the worker that made a token. */
export function linkAddress({ folder }: SightRules, token: string): string {
  return join(process.platform === 'win32' ? '\\\\?\\pipe' : '', folder, token.split('-')[0] as string)
}
