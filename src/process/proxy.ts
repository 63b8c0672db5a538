// Each upstream origin gets a port of its own and keeps its paths, so no request can choose where it goes.

import type { IncomingMessage, ServerResponse } from 'node:http'
import type { Scope } from '../attempt/scope.js'
import { Exchange, refuseOutsideCase } from '../boundary/exchange.js'
import { UserError } from '../errors/user-error.js'
import { mayGoOut } from '../plan/answer-plan.js'
import { addSecretOfHeader, withoutCredentials } from '../store/credentials.js'
import { mayReachProvider } from '../wire/protocols.js'
import { forward } from './forward.js'
import { decoded, type Listener, listen, readAll, refuse } from './loopback.js'

const MAX_REQUEST_BYTES = 256 * 2 ** 20

/** The recording proxy of one command. */
export class RecordingProxy {
  /** The variables that send the command here. */
  readonly env: Record<string, string> = {}
  /** The indexes in the record of the model calls that came through. */
  readonly calls: number[] = []
  readonly #scope: Scope
  readonly #listeners = new Map<string, Listener>()
  readonly #exchanges: Exchange[] = []

  constructor(scope: Scope) {
    this.#scope = scope
  }

  async open(upstreams: readonly [variable: string, upstream: URL][]): Promise<void> {
    for (const [variable, upstream] of upstreams) {
      const { origin } = upstream
      const listener = this.#listeners.get(origin) ?? (await listen((...pair) => this.#handle(origin, ...pair)))
      this.#listeners.set(origin, listener)
      withoutCredentials(upstream)
      const local = Object.assign(new URL(upstream), { protocol: 'http:', host: `127.0.0.1:${listener.port}` })
      this.env[variable] = local.href.replace(/\/$/, '')
    }
  }

  /** Ends the calls that are still open, keeping what they had given. */
  close(): void {
    for (const exchange of this.#exchanges.splice(0)) exchange.cancel()
    for (const listener of this.#listeners.values()) listener.close()
  }

  async #handle(origin: string, request: IncomingMessage, response: ServerResponse): Promise<void> {
    const { attempt } = this.#scope
    if (!request.url?.startsWith('/')) return refuse(response, 400, `This proxy forwards only to ${origin}.`)
    // A client that is refused a WebSocket falls back to HTTP, which can be recorded.
    if (/websocket/i.test(request.headers.upgrade ?? '')) return refuse(response, 426, 'This proxy speaks only HTTP.')
    const url = new URL(origin + request.url)
    const headers = Object.entries(request.headers).map(([name, value]): [string, string] => [name, String(value)])
    for (const [name, value] of headers) addSecretOfHeader(name, value)
    const { method = 'GET' } = request
    if (!mayReachProvider(method, url, () => headers)) return forward(request, response, url, undefined)

    const body = await readAll(request, MAX_REQUEST_BYTES)
    if (!body) return refuse(response, 413, `The request is over ${MAX_REQUEST_BYTES / 2 ** 20} MiB.`)
    const plain = await decoded(body, request.headers['content-encoding'], MAX_REQUEST_BYTES)
    if (!plain) {
      const problem = `A request to ${url.pathname} could not be decompressed, so it is not recorded.`
      attempt.warn(problem)
      if (mayGoOut(attempt.plan.answers, 'agent')) return forward(request, response, url, body)
      attempt.addFault(new UserError(`${problem} It cannot be replayed either.`))
      return refuse(response, 400, problem)
    }
    if (response.destroyed || attempt.stopped) return void response.destroy()

    const index = attempt.draft.llm_calls.length
    const exchange = Exchange.begin(this.#scope, { method, url, headers, body: plain })
    const refused = exchange ? undefined : refuseOutsideCase({ method, url, headers, body: plain })
    if (refused) return void response.writeHead(refused.status, refused.headers).end(refused.body)
    if (!exchange) return forward(request, response, url, body)
    if (attempt.draft.llm_calls.length > index) this.calls.push(index)
    this.#exchanges.push(exchange)
    exchange.onStop = () => response.destroy()
    const local = await exchange.admit()
    if (local) response.writeHead(local.status, local.headers).end(local.body)
    else if (response.destroyed) exchange.cancel()
    else forward(request, response, url, body, exchange)
  }
}
