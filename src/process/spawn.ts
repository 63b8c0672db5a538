// The one supervisor of child processes: it starts one, and sees to it that nothing of it is left.
import { randomBytes } from 'node:crypto'
import { readlinkSync, statSync } from 'node:fs'
import type { Readable } from 'node:stream'
import { execa } from 'execa'
import { orUndefined } from '../errors/or-undefined.js'
import { UserError } from '../errors/user-error.js'
import { clearRealTimeout, nextTurn, realTimeout, sleep } from '../host/node/clock.js'
import { oneLine } from '../text/format.js'
import { guard } from './guard.js'
import { killTree } from './kill-tree.js'

/** How long a command's children get to finish writing once it has exited. */
const GRACE_MS = 250
/** How long a command gets to end by itself once it is asked to. */
const STOP_MS = 1000

/** What to start, and where its output goes. */
export interface SpawnOptions {
  command: string
  args: readonly string[]
  cwd: string
  env: Record<string, string | undefined>
  input?: string | Uint8Array
  stdout(chunk: Buffer): void
  stderr(chunk: Buffer): void
  /** Is given a further pipe from the command, which is its file descriptor 3. */
  channel?(pipe: Readable): void
  /** Milliseconds after which all of it is killed, and who is told if that ended the command. */
  timeout?: number
  onTimeout?(): void
}

/** A command and all that it starts. */
export interface ProcessTree {
  /** Ends all of it before returning. It says whether the command itself was still running. */
  kill(): boolean
  /** Sends the command a signal, if one is given, and ends all of it unless it soon ends by itself. */
  stop(signal?: NodeJS.Signals): void
  /** Settles once none of it is left and its output is read. It rejects only if the command could not start. */
  ended: Promise<{ exit_code: number | null; signal: string | null }>
}

function cannotStart({ command, cwd }: SpawnOptions, failure: { code?: string; originalMessage?: string }): UserError {
  let why = `${failure.originalMessage ?? failure.code}.`
  if (failure.code !== 'ENOTDIR' && !statSync(cwd, { throwIfNoEntry: false })?.isDirectory()) {
    why = `the folder ${cwd} does not exist. Check the cwd option.`
  } else if (failure.code === 'EACCES') {
    why = 'it is not executable. Run chmod +x on it, or start it through its interpreter.'
  } else if (failure.code === 'ENOENT' && /\s/.test(command)) {
    why = 'there is no such program. No shell is used, so pass the arguments as an array.'
  } else if (failure.code === 'ENOENT') {
    why = /[\\/]/.test(command)
      ? `it, or the interpreter on its first line, was not found from ${cwd}. Give its absolute path.`
      : 'it is not on the PATH. Install it, or give its absolute path.'
  }
  return new UserError(`Cannot start "${oneLine(command, 300)}": ${why}`)
}

/** Linux's names for a new process's stdout and stderr. Node makes them as socket pairs, so no other process has them. */
function outputsOf(pid: number): string[] {
  const names = orUndefined(() => [1, 2].map((fd) => readlinkSync(`/proc/${pid}/fd/${fd}`))) ?? []
  return names.filter((name) => name.startsWith('socket:'))
}

/** Starts a command with no shell, in a session of its own. */
export function spawnTree(launch: SpawnOptions): ProcessTree {
  const mark = `RUNRECORD_TREE_${randomBytes(8).toString('hex')}`
  const watcher = guard(killTree, mark)
  let [exited, killed] = [false, false]
  let started: string | undefined
  let send: ((signal: NodeJS.Signals) => void) | undefined
  const timers: NodeJS.Timeout[] = []
  const kill = (): boolean => {
    if (started && !killed) killTree(mark, started)
    killed = true
    return started !== undefined && !exited
  }
  const stop = (signal?: NodeJS.Signals): void => {
    if (!started || exited) return
    // Windows has no signals: there, one would end the command at once and leave its children.
    if (signal && process.platform === 'win32') return void kill()
    if (signal) send?.(signal)
    timers.push(realTimeout(kill, STOP_MS))
  }

  async function run(): ProcessTree['ended'] {
    const child = execa(launch.command, launch.args, {
      cwd: launch.cwd,
      env: { ...launch.env, [mark]: '1' },
      extendEnv: false,
      detached: process.platform !== 'win32',
      cleanup: false,
      buffer: false,
      reject: false,
      input: launch.input,
      stdio: [launch.input === undefined ? 'ignore' : 'pipe', 'pipe', 'pipe', launch.channel ? 'pipe' : 'ignore'],
    })
    if (child.pid === undefined) throw cannotStart(launch, await child)
    started = [child.pid, ...outputsOf(child.pid)].join(' ')
    watcher.tell(started)
    send = (signal) => child.kill(signal)
    if (launch.timeout !== undefined) timers.push(realTimeout(() => kill() && launch.onTimeout?.(), launch.timeout))
    const pipes = [child.stdout.on('data', launch.stdout), child.stderr.on('data', launch.stderr)]
    const channel = child.stdio[3] as Readable | null
    if (channel) {
      launch.channel?.(channel)
      pipes.push(channel)
    }
    const drained = new AbortController()
    void Promise.all(pipes.map((pipe) => new Promise((resolve) => pipe.once('close', resolve)))).then(() =>
      drained.abort(),
    )
    const ending = await new Promise<Awaited<ProcessTree['ended']>>((resolve) =>
      child.once('exit', (exit_code, signal) => resolve({ exit_code, signal })),
    )
    exited = true
    for (const timer of timers) clearRealTimeout(timer)
    await sleep(GRACE_MS, drained.signal)
    kill()
    // A process that could not be found may hold the pipes open for ever.
    await sleep(4 * GRACE_MS, drained.signal)
    await nextTurn()
    for (const pipe of [...pipes, child.stdin]) pipe?.destroy()
    return ending
  }
  return { kill, stop, ended: run().finally(watcher.dismiss) }
}
