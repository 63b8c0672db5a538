// What another process says to the worker whose case it works for, and what it hears back. Bytes are in base64.
import type { WireRequest } from '../wire/protocol.js'
import type { Sighting } from './site.js'

/** A request as it crosses the link. */
export interface SentRequest {
  method: string
  url: string
  headers: [string, string][]
  body: string
}

/** What the worker is told. `id` numbers the sender's requests. */
export type ToWorker =
  | { token: string; notice: Sighting }
  | { id: number; token: string; admit: SentRequest }
  | { id: number; respond: number; headers: Record<string, string | undefined>; encoding?: string | null }
  | { id: number; chunk: string }
  | { id: number; ending: 'end' | 'fail' | 'cancel'; message?: string; timedOut?: boolean }

/** What the worker answers. With `watch` the request goes out, as `edited` if that is given. */
export type FromWorker = { id: number } & (
  | { local: { status: number; headers: Record<string, string>; body: string } }
  | { watch: boolean; edited?: { url: string; body: string; headers: Record<string, string> } }
  | { stop: string }
)

/** A request, ready for the link. */
export function packRequest({ method, url, headers, body }: WireRequest): SentRequest {
  return { method, url: url.href, headers: [...headers], body: Buffer.from(body).toString('base64') }
}

/** The request that `packRequest` was given. */
export function unpackRequest({ method, url, headers, body }: SentRequest): WireRequest {
  return { method, url: new URL(url), headers, body: Buffer.from(body, 'base64') }
}
