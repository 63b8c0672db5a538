// What transports talk to. In a worker that is the running cases. In a child process, a worker thread or Vitest's
// main process it is a link to that worker, so the same transports serve everywhere.
import { AsyncLocalStorage } from 'node:async_hooks'
import type { SightRules } from '../plan/sight.js'
import type { WireRequest } from '../wire/protocol.js'
import type { RemoteWork } from './remote-work.js'

/** Reads one header of a reply. */
export type HeaderReader = (name: string) => string | null | undefined

/** Is told what comes back for a request that went out: `respond`, each `chunk`, then one of the three endings. */
export interface ReplyWatcher {
  /** Set by the transport, to abort the request when the case times out or is cancelled. */
  onStop: ((reason: Error) => void) | undefined
  /** Set by the transport, if the caller's abort came from a timer. */
  timedOut: boolean
  /** If the run changes the request: what to send in its place, with a new content length and these headers set. */
  readonly edited?: { url: URL; body: string; headers: Record<string, string> }
  /** Whether the reply has outgrown what is kept. */
  readonly oversized: boolean
  /** `encoding` is given if the chunks are still compressed. */
  respond(status: number, header: HeaderReader, encoding?: string | null): void
  chunk(bytes: Uint8Array): void
  end(): void
  fail(error: unknown): void
  cancel(): void
}

/** A reply to hand to the client in place of the provider's. */
export interface LocalReply {
  status: number
  headers: Record<string, string>
  body: Buffer
}

/** A request's answer, or, if it is to go out, who watches its reply. Undefined if it is no model call. */
export type Admission = LocalReply | ReplyWatcher | undefined

/** Something that a transport saw and could not record. It crosses processes, so it is plain data. */
export type Sighting =
  /** A model was reached over a protocol that is not decoded, or by a client that is not hooked. */
  | { kind: 'protocol'; url: string; way: string }
  /** A model call was made where the worker could not be asked, or for one of several cases. */
  | { kind: 'unrecorded'; url: string; why: 'blocked' | 'shared'; isStep: boolean }
  /** A request went to a server that is not in sight. */
  | { kind: 'request'; method: string; url: string; body: string }
  /** A program that is not in sight was started, or given work. */
  | { kind: 'program'; name: string }
  /** The process or thread that was started with this token was given work. */
  | { kind: 'use'; token: string }

/** Whoever is making one request, or starting one process. */
export interface Caller {
  admit(request: WireRequest): Promise<Admission>
  notice(sighting: Sighting): void
  /** Names the caller to a server or a process that will work for it; undefined if there is nobody to name. */
  token(): string | undefined
  /** Whether it keeps tools from running, so that a process which it starts must not call a model unchecked. */
  controlsTools?(): boolean
}

/** Where a process's crossings go. */
export interface Site {
  rules: SightRules
  /** If the worker is blocked until this process ends: the file in which to leave sightings for it. */
  notes?: string
  /** In a process that is no worker: where its tool handlers, threads and prompts go. */
  work?: RemoteWork
  /** Whether this is an MCP server, or what starts one. Its tool calls are recorded by the client. */
  servesTools?: boolean
  /** Call it in the async context of the code that makes the request. */
  caller(): Caller
  /** Gives a way to run code for a request that came with this token, and to say that the request is over. */
  serve(token: string | undefined): { run<Result>(fn: () => Result): Result; end(): void }
}

/** A request that one transport has dealt with. Those further in let it pass. */
export interface Sending {
  /** Takes the handler that undici will give the reply to. */
  tap?(handler: object): void
}

// Node's modules are hooked once, but in Vitest's vm pools each file has its own globals and its own copy of this one.
const KEY = Symbol.for('vitest-runrecord.site')
const holder = process as { [KEY]?: { site?: Site; sending: AsyncLocalStorage<Sending>; quiet: number } }
holder[KEY] ??= { sending: new AsyncLocalStorage(), quiet: 0 }
const state = holder[KEY]

/** Sets where this process's crossings go. It says whether that is the first time. */
export function setSite(site: Site): boolean {
  const isFirst = state.site === undefined
  state.site = site
  return isFirst
}

/** The site; undefined if there is none, or if the running code is ours or has been dealt with. */
export function currentSite(): Site | undefined {
  return state.quiet > 0 || state.sending.getStore() ? undefined : state.site
}

/** Where handlers go, if this process is no worker. */
export function remoteWork(): RemoteWork | undefined {
  return state.site?.work
}

/** The request that the running code is sending. */
export function currentSending(): Sending | undefined {
  return state.sending.getStore()
}

/** Sends a request that has been dealt with. `send` must not call the agent's own code, which would go unseen. */
export function whileSending<Result>(sending: Sending, send: () => Result): Result {
  return state.sending.run(sending, send)
}

/** Starts a request, a server or a process of our own, unseen by the transports. */
export function unwatched<Result>(start: () => Result): Result {
  state.quiet++
  try {
    return start()
  } finally {
    state.quiet--
  }
}

/** For a model call that goes out without being recorded here. */
export function unrecorded(): ReplyWatcher {
  return {
    onStop: undefined,
    timedOut: false,
    oversized: false,
    respond() {},
    chunk() {},
    end() {},
    fail() {},
    cancel() {},
  }
}

/** A 400, since SDKs retry a thrown error and then hide its message behind "Connection error". */
export function refusal(message: string): LocalReply {
  const body = JSON.stringify({ type: 'error', message, error: { type: 'invalid_request_error', message } })
  return {
    status: 400,
    headers: { 'content-type': 'application/json', 'x-should-retry': 'false' },
    body: Buffer.from(body),
  }
}
