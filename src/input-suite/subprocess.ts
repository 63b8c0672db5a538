// Starts an agent's subprocess, and sees to it that neither it nor any process of its own is left.

import { spawn } from 'node:child_process'
import { randomBytes } from 'node:crypto'
import type { Readable } from 'node:stream'
import { ownFile } from '../paths/paths.js'
import { guard } from '../process/guard.js'
import { killTree } from '../process/kill-tree.js'
import { type CallJob, CHANNEL_FD, type Ended, encode, type Message, onValues, type ProbeJob } from './agent-channel.js'

const PROGRAM = ownFile('agent-process.js')
/** How long the subprocess has to send its last changes, and its pipes to close. */
const GRACE_MS = 1000
const TAIL_BYTES = 2000

/** Where the subprocess runs, and who hears of what it says before its ending. */
export interface Listeners {
  cwd: string
  env?: Record<string, string>
  onMessage?(message: Exclude<Message, Ended>): void
  onOutput?(stream: 'stdout' | 'stderr', chunk: Buffer): void
}

/** Gives a job to a new subprocess. `ended` never rejects, and settles only when the process is gone. */
export function startAgentProcess(
  job: ProbeJob | CallJob,
  { cwd, env, onMessage, onOutput }: Listeners,
): { ended: Promise<Ended>; stop(): void } {
  const isWindows = process.platform === 'win32'
  const mark = `RUNRECORD_AGENT_${randomBytes(8).toString('hex')}`
  const watcher = guard(killTree, mark)
  const child = spawn(process.execPath, [PROGRAM], {
    cwd,
    env: { ...process.env, PWD: cwd, ...env, [mark]: '1' },
    stdio: ['pipe', 'pipe', 'pipe', 'pipe'],
    detached: !isWindows,
  })
  let ending: Ended | undefined
  let timer: NodeJS.Timeout | undefined
  let tail = Buffer.alloc(0)

  const killAll = (): void => killTree(mark, String(child.pid))

  if (child.pid !== undefined) watcher.tell(String(child.pid))
  child.stdin.on('error', () => {}).end(encode(job))
  onValues<Message>(child.stdio[CHANNEL_FD] as Readable, (message) => {
    if (!('output' in message || 'error' in message)) return onMessage?.(message)
    ending ??= message
    timer ??= setTimeout(killAll, GRACE_MS)
  })
  for (const stream of ['stdout', 'stderr'] as const) {
    child[stream].on('data', (chunk: Buffer) => {
      if (stream === 'stderr') tail = Buffer.concat([tail, chunk]).subarray(-TAIL_BYTES)
      onOutput?.(stream, chunk)
    })
  }
  child.on('exit', () => {
    killAll()
    clearTimeout(timer)
    // A daemon that could not be found may hold these open.
    timer = setTimeout(() => [child.stdout, child.stderr].map((stream) => stream.destroy()), GRACE_MS)
  })
  const ended = new Promise<Ended>((resolve) => {
    const lost = (message: string): void => {
      clearTimeout(timer)
      watcher.dismiss()
      resolve(ending ?? { error: { name: 'AgentProcessError', message } })
    }
    child.on('error', (error) => lost(`The agent's process did not start: ${error.message}`))
    child.on('close', (code, signal) => {
      const how = signal ? `was killed by ${signal}` : `exited with code ${code}`
      const last = tail.toString().trim()
      lost(`The agent's process ${how} before it had a result.${last ? `\n\n${last}` : ''}`)
    })
  })
  return {
    ended,
    stop() {
      if (child.exitCode !== null || child.signalCode !== null) return
      if (isWindows) return killAll()
      child.kill('SIGTERM')
      timer ??= setTimeout(killAll, GRACE_MS)
    },
  }
}
