// Starts an agent's subprocess, and sees to it that neither it nor any process of its own is left.
import { spawn, spawnSync } from 'node:child_process'
import type { Readable } from 'node:stream'
import { fileURLToPath } from 'node:url'
import { type Call, CHANNEL_FD, type Ended, encode, type Message, onValues, type Probe } from './agent-channel.js'

const PROGRAM = fileURLToPath(new URL('./agent-process.js', import.meta.url))
/** How long the subprocess has to send its last changes, and its pipes to close. */
const GRACE_MS = 1000
const TAIL_CHARS = 2000

/** Where the subprocess runs, and who hears of what it says before its ending. */
export interface Listeners {
  cwd: string
  env?: Record<string, string>
  onMessage?(message: Exclude<Message, Ended>): void
  onOutput?(stream: 'stdout' | 'stderr', text: string): void
}

/** Gives a job to a new subprocess. `ended` never rejects, and settles only when the process is gone. */
export function startAgentProcess(
  job: Probe | Call,
  { cwd, env, onMessage, onOutput }: Listeners,
): { ended: Promise<Ended>; stop(): void } {
  const isWindows = process.platform === 'win32'
  const child = spawn(process.execPath, [PROGRAM], {
    cwd,
    env: { ...process.env, PWD: cwd, ...env },
    stdio: ['pipe', 'pipe', 'pipe', 'pipe'],
    detached: !isWindows,
  })
  let ending: Ended | undefined
  let timer: NodeJS.Timeout | undefined
  let tail = ''

  function killAll(): void {
    if (child.pid === undefined) return
    try {
      if (isWindows) spawnSync('taskkill', ['/pid', String(child.pid), '/t', '/f'])
      else process.kill(-child.pid, 'SIGKILL')
    } catch {
      // The group is empty already.
    }
  }

  child.stdin.on('error', () => {}).end(encode(job))
  onValues<Message>(child.stdio[CHANNEL_FD] as Readable, (message) => {
    if (!('output' in message || 'error' in message)) return onMessage?.(message)
    ending ??= message
    timer ??= setTimeout(killAll, GRACE_MS)
  })
  for (const stream of ['stdout', 'stderr'] as const) {
    child[stream].setEncoding('utf8').on('data', (text: string) => {
      if (stream === 'stderr') tail = (tail + text).slice(-TAIL_CHARS)
      onOutput?.(stream, text)
    })
  }
  child.on('exit', () => {
    killAll()
    clearTimeout(timer)
    // A daemon that left the process group may hold these open.
    timer = setTimeout(() => [child.stdout, child.stderr].map((stream) => stream.destroy()), GRACE_MS)
  })
  const ended = new Promise<Ended>((resolve) => {
    const lost = (message: string): void => {
      clearTimeout(timer)
      resolve(ending ?? { error: { name: 'AgentProcessError', message } })
    }
    child.on('error', (error) => lost(`The agent's process did not start: ${error.message}`))
    child.on('close', (code, signal) => {
      const how = signal ? `was killed by ${signal}` : `exited with code ${code}`
      lost(`The agent's process ${how} before it had a result.${tail.trim() ? `\n\n${tail.trim()}` : ''}`)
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
