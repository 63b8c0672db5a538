// What every transport first asks of a request, before its body is there.
import { isInSight } from '../boundary/notes.js'
import { type Caller, currentSite } from '../boundary/site.js'
import { UserError } from '../errors/user-error.js'
import { declaredHost, type HostKind, isLoopback, type SightRules } from '../plan/sight.js'
import { isProviderUrl } from '../wire/destination.js'
import type { HeaderList } from '../wire/protocol.js'
import { mayReachProvider } from '../wire/protocols.js'

/** The header that tells a server in sight whose request it has. The server's own code never sees it. */
export const TOKEN_HEADER = 'x-runrecord-caller'

/** Paths that nothing but a model's API has: for HTTP, WebSocket and gRPC. */
const MODEL_PATH =
  /\/(?:chat\/completions|v1\/(?:messages|responses|realtime)|converse(?:-stream)?|invoke-with-[\w-]+)$|GenerateContent|generateContent|^\/(?:xai_api|google\.(?:ai\.generativelanguage|cloud\.aiplatform))\./

/** The words in a body, where they can be read without using it up. */
function textOf(body: unknown): string {
  if (body instanceof Uint8Array) return Buffer.from(body).toString()
  if (typeof body === 'string' || body instanceof URLSearchParams) return String(body)
  return Object.prototype.toString.call(body) === '[object FormData]' ? [...(body as FormData).values()].join('\n') : ''
}

/** A request's options with headers that we and the client can both read, which those from an iterator are not. */
export function withLastingHeaders<Options>(options: Options): Options {
  const { headers } = Object(options)
  if (typeof headers?.next !== 'function' || !(Symbol.iterator in headers)) return options
  const pairs = [...headers]
  return { ...options, headers: { [Symbol.iterator]: () => pairs.values() } }
}

/** A request that is not simply let through. */
export class Route {
  readonly caller: Caller
  readonly method: string
  readonly url: URL
  /** Whether it may be a model call, and must wait until its body has been seen. */
  readonly holds: boolean
  readonly #rules: SightRules
  readonly #declared: HostKind | undefined

  /** Undefined for a request that is none of our business. Call it in the async context of the request. */
  static of(method: string, url: URL, headers?: () => HeaderList): Route | undefined {
    const site = currentSite()
    if (!site) return undefined
    const declared = declaredHost(site.rules, url)
    const holds = declared === undefined ? mayReachProvider(method, url, headers) : declared === 'model'
    const matters = holds || declared === 'agent' || isLoopback(url.hostname) || MODEL_PATH.test(url.pathname)
    return matters ? new Route(site.caller(), site.rules, { method, url, holds, declared }) : undefined
  }

  private constructor(
    caller: Caller,
    rules: SightRules,
    request: Pick<Route, 'method' | 'url' | 'holds'> & { declared: HostKind | undefined },
  ) {
    this.caller = caller
    this.method = request.method
    this.url = request.url
    this.holds = request.holds
    this.#rules = rules
    this.#declared = request.declared
  }

  /** Whether no request may reach a provider. */
  get isSealed(): boolean {
    return this.#rules.sealed
  }

  /** The value of `TOKEN_HEADER`, if the request goes to a server that is in sight. */
  token(): string | undefined {
    return isInSight(this.#rules, this.url) ? this.caller.token() : undefined
  }

  /** Whether the request goes to a server that is not in sight and may be the agent's, which its body can show. */
  get mayHideWork(): boolean {
    const isCandidate = this.#declared === undefined ? isLoopback(this.url.hostname) : this.#declared === 'agent'
    return isCandidate && !isInSight(this.#rules, this.url)
  }

  /** Notes a WebSocket, whose messages are not read. It throws if that is to a model in a sealed run. */
  openSocket(): void {
    this.cannotDecode('over a WebSocket')
    if (this.mayHideWork) this.#notice('WEBSOCKET', '')
  }

  #notice(method: string, body: string): void {
    const { origin, pathname, search } = this.url
    this.caller.notice({ kind: 'request', method, url: origin + pathname + search, body })
  }

  /** Notes a request that is no model call, and throws if it may not go. It gives the request's token. */
  pass(body: unknown = ''): string | undefined {
    if (this.#declared === 'model') this.cannotDecode('in a protocol that is unknown here')
    const token = this.token()
    if (token === undefined && this.mayHideWork) this.#notice(this.method, textOf(body))
    return token
  }

  /** Notes a request that goes in some `way` that is not recorded. It throws if that is to a model in a sealed run. */
  cannotDecode(way: string): void {
    const { url } = this
    const isModel =
      this.#declared === undefined ? isProviderUrl(url) || MODEL_PATH.test(url.pathname) : this.#declared === 'model'
    if (!isModel) return
    this.caller.notice({ kind: 'protocol', url: url.origin + url.pathname, way })
    if (this.#rules.sealed) throw new UserError(`Replay lets nothing reach ${url.host}${url.pathname} ${way}.`)
  }
}
