// Each upstream origin gets a port of its own and keeps its paths, so no request can choose where it goes.

import type { IncomingMessage, ServerResponse } from 'node:http'
import { inScope, type Scope } from '../attempt/scope.js'
import { proxyPorts } from '../boundary/local-site.js'
import type { ReplyWatcher } from '../boundary/site.js'
import { messageOf } from '../record/storable.js'
import { addSecretOfHeader, withoutCredentials } from '../store/credentials.js'
import { Route } from '../transports/route.js'
import { MAX_REQUEST_BYTES, sendRequest } from '../transports/send-request.js'
import { forward } from './forward.js'
import { type Listener, listen, readAll, refuse } from './loopback.js'

/** The recording proxy of one command. */
export class RecordingProxy {
  /** The variables that send the command here. */
  readonly env: Record<string, string> = {}
  readonly #scope: Scope
  readonly #listeners = new Map<string, Listener>()
  readonly #watchers: ReplyWatcher[] = []

  constructor(scope: Scope) {
    this.#scope = scope
  }

  async open(upstreams: readonly [variable: string, upstream: URL][]): Promise<void> {
    for (const [variable, upstream] of upstreams) {
      const { origin } = upstream
      const listener = this.#listeners.get(origin) ?? (await listen((...pair) => this.#handle(origin, ...pair)))
      this.#listeners.set(origin, listener)
      proxyPorts.add(String(listener.port))
      withoutCredentials(upstream)
      const local = Object.assign(new URL(upstream), { protocol: 'http:', host: `127.0.0.1:${listener.port}` })
      this.env[variable] = local.href.replace(/\/$/, '')
    }
  }

  /** Ends the calls that are still open, keeping what they had given. */
  close(): void {
    for (const watcher of this.#watchers.splice(0)) watcher.cancel()
    for (const { port, close } of this.#listeners.values()) {
      proxyPorts.delete(String(port))
      close()
    }
    this.#listeners.clear()
  }

  async #handle(origin: string, request: IncomingMessage, response: ServerResponse): Promise<void> {
    if (!request.url?.startsWith('/')) return refuse(response, 400, `This proxy forwards only to ${origin}.`)
    // A client that is refused a WebSocket falls back to HTTP, which can be recorded.
    if (/websocket/i.test(request.headers.upgrade ?? '')) return refuse(response, 426, 'This proxy speaks only HTTP.')
    const url = new URL(origin + request.url)
    const headers = Object.entries(request.headers).map(([name, value]): [string, string] => [name, String(value)])
    for (const [name, value] of headers) addSecretOfHeader(name, value)
    const route = inScope(this.#scope, () => Route.of(request.method ?? 'GET', url, () => headers))
    if (!route?.holds) return forward(request, response, url, undefined)

    const body = await readAll(request, MAX_REQUEST_BYTES)
    if (!body) return refuse(response, 413, `The request is over ${MAX_REQUEST_BYTES / 2 ** 20} MiB.`)
    if (response.destroyed) return
    try {
      const pending = await sendRequest(route, headers, body)
      if (!pending) return forward(request, response, url, body)
      if ('status' in pending) return void response.writeHead(pending.status, pending.headers).end(pending.body)
      this.#watchers.push(pending.watcher)
      pending.signal.addEventListener('abort', () => response.destroy())
      if (response.destroyed) pending.watcher.cancel()
      else forward(request, response, url, body, pending.watcher)
    } catch (error) {
      refuse(response, 400, messageOf(error))
    }
  }
}
