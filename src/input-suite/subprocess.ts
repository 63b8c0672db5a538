// Starts an agent's subprocess, and says how its job ended.

import { unwatched } from '../boundary/site.js'
import { ownFile } from '../paths/paths.js'
import { type ProcessTree, spawnTree } from '../process/spawn.js'
import { type AgentMessage, type CallJob, type Ended, encode, onValues, type ProbeJob } from './agent-channel.js'

const PROGRAM = ownFile('agent-process.js')
const TAIL_BYTES = 2000

/** Where the subprocess runs, and who hears of what it says before its ending. */
export interface Listeners {
  cwd: string
  env?: Record<string, string>
  onMessage?(message: Exclude<AgentMessage, Ended>): void
  onOutput?(stream: 'stdout' | 'stderr', chunk: Buffer): void
}

/** Gives a job to a new subprocess. `ended` never rejects, and settles only when the process is gone. */
export function startAgentProcess(
  job: ProbeJob | CallJob,
  { cwd, env, onMessage, onOutput }: Listeners,
): { ended: Promise<Ended>; stop(): void } {
  let ending: Ended | undefined
  let tail = Buffer.alloc(0)
  const tree: ProcessTree = unwatched(() =>
    spawnTree({
      command: process.execPath,
      args: [PROGRAM],
      cwd,
      env: { ...process.env, PWD: cwd, ...env },
      input: encode(job),
      stdout: (chunk) => onOutput?.('stdout', chunk),
      stderr(chunk) {
        tail = Buffer.concat([tail, chunk]).subarray(-TAIL_BYTES)
        onOutput?.('stderr', chunk)
      },
      channel: (pipe) =>
        onValues<AgentMessage>(pipe, (message) => {
          if (!('output' in message || 'error' in message)) return onMessage?.(message)
          ending ??= message
          tree.stop()
        }),
    }),
  )
  const lost = (message: string): Ended => ending ?? { error: { name: 'AgentProcessError', message } }
  const ended = tree.ended.then(
    ({ exit_code, signal }) => {
      const how = signal ? `was killed by ${signal}` : `exited with code ${exit_code}`
      const last = tail.toString().trim()
      return lost(`The agent's process ${how} before it had a result.${last ? `\n\n${last}` : ''}`)
    },
    (error) => lost(`The agent's process did not start: ${error.message}`),
  )
  return { ended, stop: () => tree.stop('SIGTERM') }
}
