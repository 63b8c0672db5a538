// A service's process: its port, its log, and whether it is ready or has ended.
import { randomInt } from 'node:crypto'
import { get } from 'node:http'
import { type AddressInfo, connect, createServer } from 'node:net'
import { stripVTControlCharacters } from 'node:util'
import { unwatched } from '../../boundary/site.js'
import { UserError } from '../../errors/user-error.js'
import { now, sleep } from '../../host/node/clock.js'
import type { RunPlan } from '../../plan/run-plan.js'
import { messageOf } from '../../record/storable.js'
import { CleanStream, GrowingFile } from '../../store/write.js'
import { oneLine } from '../../text/format.js'
import type { Env } from '../environment.js'
import { type ProcessTree, spawnTree } from '../spawn.js'
import type { ServiceSpec } from './options.js'

const READY_MS = 60_000
const POLL_MS = 20
/** A server takes a while to listen. Until then, a system could give away any port above these to another program. */
const PORTS = [20_000, 32_768] as const
const PORT_TRIES = 20
const KEPT_CHARACTERS = 2 ** 16
const SHOWN_LINES = 20
/** A server that listens on `localhost` may have taken either. */
const HOSTS = ['127.0.0.1', '[::1]']

function accepts(host: string, port: number): Promise<boolean> {
  return new Promise((resolve) => {
    const socket = connect(port, host.replace(/[[\]]/g, ''), () => resolve(Boolean(socket.end().resume().unref())))
    socket.on('error', () => resolve(false))
  })
}

async function hostOf(port: number): Promise<string | undefined> {
  for (const host of HOSTS) if (await accepts(host, port)) return host
  return undefined
}

function answers(url: string, timeout: number): Promise<boolean> {
  return new Promise((resolve) => {
    const request = unwatched(() => get(url, { agent: false, timeout: Math.max(1, timeout) }))
    request.on('response', (reply) => resolve((reply.destroy().statusCode ?? 500) < 300))
    request.on('timeout', () => request.destroy()).on('error', () => resolve(false))
  })
}

async function listenAndClose(port: number): Promise<number> {
  const probe = createServer((socket) => socket.destroy())
  await new Promise<void>((resolve, reject) => probe.on('error', reject).listen(port, '127.0.0.1', resolve))
  const taken = (probe.address() as AddressInfo).port
  await new Promise((resolve) => probe.close(resolve))
  return taken
}

/** The port for a server: the one that it needs, or else a free one. */
export async function portFor({ name, options: { port } }: ServiceSpec): Promise<number> {
  if (port && (await hostOf(port)))
    throw new UserError(
      `Port ${port} is in use, so "${oneLine(name)}" was not started. Stop what listens there, or let the server read PORT.`,
    )
  if (port) return port
  for (let tries = 0; tries < PORT_TRIES; tries++) {
    const candidate = randomInt(...PORTS)
    if (!(await hostOf(candidate)) && (await listenAndClose(candidate).catch(() => 0))) return candidate
  }
  return listenAndClose(0)
}

/** Where and how a server is started. */
export interface ServerLaunch {
  port: number
  cwd: string
  env: Env
  logPath: string
  traces: RunPlan['traces']
}

/** A running server. */
export class ServerProcess {
  /** Settles once none of it is left, with the error for its cases. */
  readonly ended: Promise<UserError>
  readonly #spec: ServiceSpec
  readonly #port: number
  readonly #log: GrowingFile
  readonly #tree: ProcessTree
  #tail = ''
  #hasMatched = false
  #ending: UserError | undefined

  constructor(spec: ServiceSpec, { port, cwd, env, logPath, traces }: ServerLaunch) {
    this.#spec = spec
    this.#port = port
    this.#log = new GrowingFile(logPath)
    const [stdout, stderr] = [traces.stdout, traces.stderr].map(
      (isKept) => new CleanStream((clean) => this.#take(clean, isKept)),
    ) as [CleanStream, CleanStream]
    this.#tree = spawnTree({
      command: spec.command,
      args: spec.args.map((arg) => arg.replaceAll('{port}', String(port))),
      cwd,
      env,
      stdout: (chunk) => stdout.write(chunk),
      stderr: (chunk) => stderr.write(chunk),
    })
    this.ended = this.#tree.ended
      .then(({ exit_code, signal }) => {
        stdout.end()
        stderr.end()
        this.#log.close()
        return this.#error(signal ? `was ended by ${signal}.` : `exited with code ${exit_code}.`)
      })
      .catch((error) => new UserError(messageOf(error)))
    void this.ended.then((error) => {
      this.#ending = error
    })
  }

  /** Waits until it is ready, and gives its address. */
  async ready(): Promise<URL> {
    const { ready, timeout = READY_MS } = this.#spec.options
    const port = this.#port
    let lack = ''
    for (const end = now() + timeout; now() < end; await sleep(POLL_MS)) {
      if (this.#ending) throw this.#ending
      const host = await hostOf(port)
      if (!host) lack = `nothing listened on port ${port}. It must listen on the port in the variable PORT`
      else if (ready instanceof RegExp && !this.#hasMatched) lack = `its log did not match ${ready}`
      else if (typeof ready === 'string' && !(await answers(`http://${host}:${port}${ready}`, end - now())))
        lack = `${ready} did not answer with a 2xx`
      else return new URL(`http://${host}:${port}`)
    }
    const error = this.#error(`was not ready after ${timeout} ms: ${lack}.`)
    await this.stop()
    throw error
  }

  /** Asks it to end, and soon after ends all that is left of it. */
  async stop(): Promise<void> {
    this.#tree.stop('SIGTERM')
    await this.ended
  }

  #take(clean: Buffer, isKept: boolean): void {
    const { ready } = this.#spec.options
    const text = clean.toString()
    if (ready instanceof RegExp) this.#hasMatched ||= stripVTControlCharacters(text).search(ready) !== -1
    if (!isKept) return
    this.#tail = (this.#tail + text).slice(-KEPT_CHARACTERS)
    try {
      this.#log.appendStored(clean)
    } catch {
      // A full disk must not end the server. The records cannot be written either, and that fails the run.
    }
  }

  #error(what: string): UserError {
    const lines = stripVTControlCharacters(this.#tail).trimEnd().split(/\r?\n/).slice(-SHOWN_LINES)
    const end = lines.map((line) => `  ${line.slice(0, 500)}`).join('\n')
    const log = this.#tail ? `The end of its log:\n${end}\nLog: ${this.#log.path}` : 'Its log is empty.'
    return new UserError(`The service "${oneLine(this.#spec.name, 200)}" ${what}\n${log}`)
  }
}
