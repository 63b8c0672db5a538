// A run with no result is `running` while the process that writes it lives, and `incomplete` after.
import { readFileSync } from 'node:fs'
import { hostname } from 'node:os'
import { orUndefined } from '../errors/or-undefined.js'
import { codeOf } from './files.js'
import type { RunConfig } from './schema.js'

/** Linux says when a process started, which tells it from a later one with the same id. */
function linuxState(pid: number): { dead: boolean; started: string | null } {
  const stat = orUndefined(() => readFileSync(`/proc/${pid}/stat`, 'utf8')) ?? ''
  const fields = stat.replace(/^.*\) /s, '').split(' ')
  return { dead: fields[0] === 'Z', started: fields[19] ?? null }
}

/** This process, as a run's config names it. */
export function thisProcess(): RunConfig['process'] {
  return { pid: process.pid, host: hostname(), started: linuxState(process.pid).started }
}

/** Whether a run's writer still lives on this machine. */
export function isAlive(writer: RunConfig['process']): boolean {
  if (writer.host !== hostname() || !(writer.pid > 0)) return false
  try {
    process.kill(writer.pid, 0)
  } catch (error) {
    if (codeOf(error) !== 'EPERM') return false
  }
  const { dead, started } = linuxState(writer.pid)
  return !dead && started === writer.started
}
