// What another process says to the worker whose case it works for, and what it hears back. Bytes are in base64.

import type { Bridge } from '../marks/bridge.js'
import type { ToolRecording } from '../store/tool-recordings.js'
import type { WireRequest } from '../wire/protocol.js'
import type { HandlerStart } from './handlers.js'
import type { Sighting } from './site.js'

/** A request as it crosses the link. */
export interface SentRequest {
  method: string
  url: string
  headers: [string, string][]
  body: string
}

/** Something to note in the record: a call of one of the bridge's methods, or what a framework's hook saw. */
export type Mark = [
  name:
    | Exclude<keyof Bridge, 'root' | 'tool' | 'toolWrapped' | 'thread'>
    | 'approvals'
    | 'pause'
    | 'refusal'
    | 'handoff'
    | 'handoffsObserved'
    | 'graphNode',
  ...args: unknown[],
]

/** A thread's label, or a tool call. One that `hasRun` did not wait for an answer. */
export type SentWork =
  | { thread: string }
  | { tool: Pick<HandlerStart, 'name' | 'callId' | 'by' | 'arguments' | 'moreArguments'>; hasRun: boolean }

/** What a handler gave, threw or streamed, as it is stored. */
export type SentOutcome = Pick<ToolRecording, 'result' | 'error' | 'yields' | 'as_sent'>

/** What the worker is told. `id` numbers the sender's requests. */
export type ToWorker =
  | { token: string; notice: Sighting }
  | { id: number; token: string; admit: SentRequest; reach: string[] }
  | { token: string; mark: Mark }
  /** A handler or a thread begins. `inner` is the token of the code inside it. */
  | { id: number; token: string; enter: SentWork; inner: string }
  | { id: number; left: SentOutcome; problem?: string | null }
  | { id: number; respond: number; headers: Record<string, string | undefined>; encoding?: string | null }
  | { id: number; chunk: string }
  | { id: number; ending: 'end' | 'fail' | 'cancel'; message?: string; timedOut?: boolean }

/** What the worker answers. With `watch` the request goes out, as `edited` if that is given. */
export type FromWorker = { id: number } & (
  | { local: { status: number; headers: Record<string, string>; body: string } }
  | { watch: boolean; edited?: { url: string; body: string; headers: Record<string, string> } }
  | { stop: string }
  /** A handler may run, or else has this in its place. */
  | { run: true }
  | { outcome: SentOutcome; by: string }
)

/** A request, ready for the link. */
export function packRequest({ method, url, headers, body }: WireRequest): SentRequest {
  return { method, url: url.href, headers: [...headers], body: Buffer.from(body).toString('base64') }
}

/** The request that `packRequest` was given. */
export function unpackRequest({ method, url, headers, body }: SentRequest): WireRequest {
  return { method, url: new URL(url), headers, body: Buffer.from(body, 'base64') }
}
