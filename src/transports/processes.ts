// A Node process or a worker thread that a case starts loads the same transports, and reports to its worker.

import type { ChildProcess } from 'node:child_process'
import { randomUUID } from 'node:crypto'
import { existsSync, readFileSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import threads, { type WorkerOptions } from 'node:worker_threads'
import { isInSight, noteProgram } from '../boundary/notes.js'
import type { Introduction } from '../boundary/remote-site.js'
import { type Caller, currentSite, type Sighting, type Site } from '../boundary/site.js'
import { UserError } from '../errors/user-error.js'
import { isVitestWorker, onChildProcess, type ProcessStart } from '../host/node/child-processes.js'
import { ownFile } from '../paths/paths.js'
import { upstreamsOf } from '../wire/base-urls.js'
import { detourFor } from './agent-sdks.js'
import { before } from './intercept.js'
import { unseenPrograms } from './programs.js'
import { PROXIED, switchProxy } from './proxied.js'
import { Route } from './route.js'

/** The variable, and the key of a thread's environment data, that holds the `Introduction`. */
export const INTRODUCTION = 'RUNRECORD_LINK'

/** The file that such a process loads first. */
const PRELOAD = ownFile('preload.cjs')

/** Notes a sighting each time that some code, perhaps another case's, gives work to a process. */
function onWork(targets: [owner: object | null, method: string][], sightings: Iterable<Sighting>): void {
  for (const [owner, method] of targets) {
    if (owner) before(owner, method, () => [...sightings].map((one) => currentSite()?.caller().notice(one)))
  }
}

/** Port 0 refuses every connection, so a program that takes its provider from these variables reaches nothing. */
function cutOff(env: ProcessStart['env']): ProcessStart['env'] {
  const nowhere = upstreamsOf(true, env).map(([name, { pathname }]) => [
    name,
    `http://127.0.0.1:0${pathname.replace(/\/$/, '')}`,
  ])
  return { ...env, ...Object.fromEntries(nowhere) }
}

/** The environment of a program that is not in sight. */
function unseenEnv(env: ProcessStart['env'], isSealed: boolean): ProcessStart['env'] {
  return isSealed && !env[PROXIED] ? cutOff(env) : switchProxy({ ...env }, 'proxy')
}

/** An MCP client starts its server, which is then the tools' business. */
function isMcpServer(): boolean {
  const { stackTraceLimit } = Error
  Error.stackTraceLimit = 30
  const { stack = '' } = new Error()
  Error.stackTraceLimit = stackTraceLimit
  return /@modelcontextprotocol|mcp-stdio|@ai-sdk[\\/]mcp|@mastra[\\/]mcp/.test(stack)
}

/** Where tools are controlled, a model call that the worker cannot check must not go out. */
const rulesFor = ({ rules }: Site, caller: Caller): Site['rules'] =>
  caller.controlsTools?.() ? { ...rules, sealed: true } : rules

/** `curl` and `wget` show in their arguments whether they reach a model. That is then a gap, and replay refuses it. */
function checkAddresses({ rules }: Site, names: string[], argv: readonly string[]): void {
  const client = names.find((name) => name === 'curl' || name === 'wget')
  for (const address of (client && argv.join(' ').match(/https?:\/\/[^\s'"]+/g)) || []) {
    const url = URL.parse(address)
    if (url && !isInSight(rules, url)) Route.of('POST', url)?.cannotDecode(`through ${client}`)
  }
}

function launchFor(site: Site, { argv, cwd, env, blocks, start }: ProcessStart): void {
  const { rules } = site
  const caller = site.caller()
  // Under Node's permission model a process may not even read the preload.
  const isConfined = [...argv, env.NODE_OPTIONS].some((arg) =>
    /(?:^|\s)--(?:experimental-)?permission\b/.test(arg ?? ''),
  )
  const unhooked = unseenPrograms(rules, argv, cwd, env.PATH)
  const mayDetour = unhooked.length > 0 && !blocks
  const detour = mayDetour ? detourFor({ args: argv.slice(1), cwd, env }, rules.sealed) : undefined
  const names = detour ? [] : unhooked
  if (isConfined && rules.programs.node !== 'no-model') names.push('node')
  const model = names.find((name) => rules.programs[name] === 'model')
  if (model && rules.sealed) throw new UserError(`Replay does not start ${model}, which is declared to call a model.`)
  checkAddresses(site, names, argv)
  const servesTools = isMcpServer() || site.servesTools === true
  const unseen = servesTools ? [] : names.map((name): Sighting => ({ kind: 'program', name }))
  for (const sighting of unseen) caller.notice(sighting)

  const token = caller.token()
  const notes = site.notes ?? (blocks ? join(rules.folder, `notes-${randomUUID()}`) : undefined)
  const preload = `--require ${JSON.stringify(PRELOAD)}`
  const options = env.NODE_OPTIONS ?? ''
  let child: ChildProcess | undefined
  try {
    child = start({
      ...(detour || names.length > 0 ? unseenEnv(env, rules.sealed) : env),
      ...detour?.env,
      NODE_OPTIONS: isConfined
        ? options.replace(preload, '')
        : options.includes(preload)
          ? options
          : `${preload} ${options}`.trim(),
      [INTRODUCTION]: JSON.stringify({
        rules: rulesFor(site, caller),
        token,
        notes,
        servesTools,
      } satisfies Introduction),
    })
  } finally {
    if (child?.pid === undefined) detour?.close()
    else if (detour) child.once('exit', detour.close)
    if (notes && !site.notes && existsSync(notes)) {
      for (const line of readFileSync(notes, 'utf8').split('\n').slice(0, -1)) caller.notice(JSON.parse(line))
      rmSync(notes)
    }
  }
  if (child?.pid === undefined) return
  if (unseen.length > 0) child.once('exit', noteProgram(rules, child.pid))
  const used: Sighting[] = token === undefined ? unseen : [...unseen, { kind: 'use', token }]
  onWork(
    [
      [child, 'send'],
      [child.stdin, 'write'],
      [child.stdin, 'end'],
    ],
    used,
  )
}

/** Starts a thread that loads the preload first. A thread inherits its parent's flags, but refuses some by name. */
function startThread(construct: (options: WorkerOptions) => threads.Worker, options: WorkerOptions): threads.Worker {
  const flags = options.execArgv ?? process.execArgv
  try {
    return construct({ ...options, execArgv: ['--require', PRELOAD, ...flags] })
  } catch (error) {
    const { code, message } = error as NodeJS.ErrnoException
    if (code !== 'ERR_WORKER_INVALID_EXEC_ARGV' || options.execArgv) throw error
    const refused = message.split(/[\s,]+/)
    return construct({
      ...options,
      execArgv: ['--require', PRELOAD, ...flags.filter((flag) => !refused.includes(flag))],
    })
  }
}

/** Threads that were given a port of their own, as those of a pool are. A message on any port may be work for them. */
const onPorts = new Set<Sighting>()
let portsHooked = false

function followWork(worker: threads.Worker, token: string, transferred: unknown): void {
  const use: Sighting = { kind: 'use', token }
  const notePorts = (list: unknown): void => {
    if (!Array.isArray(list) || !list.some((item) => item instanceof threads.MessagePort)) return
    if (!portsHooked) onWork([[threads.MessagePort.prototype, 'postMessage']], onPorts)
    portsHooked = true
    onPorts.add(use)
    worker.once('exit', () => onPorts.delete(use))
  }
  notePorts(transferred)
  before(worker, 'postMessage', (_, list) => onPorts.has(use) || notePorts(list))
  onWork([[worker, 'postMessage']], [use])
}

/** Brings the Node processes and worker threads that are started from now on into sight, and notices other programs. */
export function hookProcesses(): void {
  onChildProcess((launch) => {
    const site = currentSite()
    if (site?.rules.folder && !isVitestWorker(launch.argv)) launchFor(site, launch)
    else launch.start(launch.env)
  })
  threads.Worker = new Proxy(threads.Worker, {
    construct(Worker, [file, options], Class) {
      const site = currentSite()
      const construct = (given: WorkerOptions): threads.Worker => Reflect.construct(Worker, [file, given], Class)
      if (!site?.rules.folder || isVitestWorker([file])) return construct(options)
      const caller = site.caller()
      const token = caller.token()
      threads.setEnvironmentData(
        INTRODUCTION,
        JSON.stringify({ rules: rulesFor(site, caller), token, notes: site.notes }),
      )
      try {
        const worker = startThread(construct, options ?? {})
        if (token !== undefined) followWork(worker, token, options?.transferList)
        return worker
      } finally {
        threads.setEnvironmentData(INTRODUCTION, undefined as never)
      }
    },
  })
}
