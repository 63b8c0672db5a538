// Every asynchronous way to start a process ends in `ChildProcess.prototype.spawn`. The three synchronous ones share
// nothing that can be reached, so each is wrapped by itself.
import type { ChildProcess } from 'node:child_process'

type SpawnMethod = (this: unknown, ...args: unknown[]) => unknown

/** A process that is about to start. */
export interface ProcessStart {
  argv: string[]
  cwd: string
  env: NodeJS.ProcessEnv
  /** Whether the caller is blocked until it ends. */
  blocks: boolean
  /** Starts it with this environment. It gives the process, unless the caller is blocked. */
  start(env: NodeJS.ProcessEnv): ChildProcess | undefined
}

/** Hands each process to `launch`, which must call its `start` or throw. */
export function onChildProcess(launch: (launch: ProcessStart) => void): void {
  const module = process.getBuiltinModule('node:child_process')
  const processes = module.ChildProcess.prototype as unknown as { spawn: SpawnMethod }
  const { spawn } = processes
  processes.spawn = function (given) {
    const options = given as { file: string; args?: string[]; cwd?: string; envPairs?: string[] }
    const pairs = (options.envPairs ?? []).map((pair) => /^(.[^=]*)=(.*)$/s.exec(pair)?.slice(1) ?? [pair, ''])
    let result: unknown
    launch({
      argv: [options.file, ...(options.args ?? []).slice(1)],
      cwd: String(options.cwd ?? '.'),
      env: Object.fromEntries(pairs),
      blocks: false,
      start: (env) => {
        result = spawn.call(this, { ...options, envPairs: Object.entries(env).map((pair) => pair.join('=')) })
        return this as ChildProcess
      },
    })
    return result
  }

  for (const name of ['spawnSync', 'execFileSync', 'execSync'] as const) {
    const original = module[name] as SpawnMethod
    const wrapped: SpawnMethod = (command, ...rest) => {
      const args = (rest.find(Array.isArray) ?? []) as string[]
      const options = (rest.find((arg) => typeof arg === 'object' && arg && !Array.isArray(arg)) ?? {}) as Record<
        string,
        unknown
      >
      const argv = [String(command), ...args.map(String)]
      let result: unknown
      launch({
        argv: name === 'execSync' || options.shell ? ['sh', '-c', argv.join(' ')] : argv,
        cwd: String(options.cwd ?? '.'),
        env: (options.env ?? process.env) as NodeJS.ProcessEnv,
        blocks: true,
        start(env) {
          result = original(command, ...(name === 'execSync' ? [] : [args]), { ...options, env })
          return undefined
        },
      })
      return result
    }
    Reflect.set(module, name, wrapped)
  }
}

/** Whether a process or thread is one of Vitest's own workers. */
export function isVitestWorker(argv: readonly unknown[]): boolean {
  return argv.some((arg) => /[\\/]vitest[\\/]dist[\\/]workers[\\/]/.test(String(arg)))
}
