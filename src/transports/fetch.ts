import { currentScope, type Scope } from '../attempt/scope.js'
import type { LocalReply } from '../boundary/exchange.js'
import type { EditedRequest } from '../edits/apply.js'
import { mayReachProvider } from '../wire/protocols.js'
import { relay } from './relay.js'
import { sendRequest } from './send-request.js'
import { watchStubReply } from './stub-reply.js'

type Fetch = typeof fetch
type Input = Parameters<Fetch>[0]

type Target = { method: string; url: URL }

/** The method and URL of a request that may be for a provider. */
function candidate(input: Input, init: RequestInit | undefined): Target | undefined {
  const request = typeof input === 'object' && input !== null && 'url' in input ? input : undefined
  const method = String(init?.method ?? request?.method ?? 'GET').toUpperCase()
  const url = URL.parse(request?.url ?? String(input))
  return url && mayReachProvider(method, url, () => headersOf(input, init)) ? { method, url } : undefined
}

/** The body, and an `init` that can still be sent. */
async function readBody(
  input: Input,
  init: RequestInit | undefined,
): Promise<[string | Uint8Array, RequestInit | undefined]> {
  const body = init?.body
  if (body === undefined || body === null) {
    return [input instanceof Request ? Buffer.from(await input.clone().arrayBuffer()) : '', init]
  }
  const bytes = Buffer.from(await new Response(body).arrayBuffer())
  // A stream can be read only once, so its bytes are sent in its place.
  return [bytes, Symbol.asyncIterator in Object(body) ? { ...init, body: bytes } : init]
}

function headersOf(input: Input, init: RequestInit | undefined): Iterable<[string, string]> {
  const headers = init?.headers ?? (input instanceof Request ? input.headers : {})
  return headers instanceof Headers ? headers : new Headers(headers)
}

function editedCall(input: Input, init: RequestInit, { url, body }: EditedRequest): Parameters<Fetch> {
  const headers = new Headers([...headersOf(input, init)])
  for (const name of ['content-length', 'content-encoding']) headers.delete(name)
  return [url.href, { ...init, method: 'POST', headers, body }]
}

function toResponse({ status, headers, body }: LocalReply, url: URL): Response {
  return Object.defineProperty(new Response(body.length > 0 ? (body as BodyInit) : null, { status, headers }), 'url', {
    value: url.href,
  })
}

async function capture(
  next: Fetch,
  scope: Scope | undefined,
  { method, url }: Target,
  input: Input,
  given?: RequestInit,
): Promise<Response> {
  const [body, init] = typeof given?.body === 'string' ? [given.body, given] : await readBody(input, given)
  const theirs = init?.signal === undefined && input instanceof Request ? input.signal : init?.signal
  const going = await sendRequest(scope, { method, url, headers: headersOf(input, init), body }, theirs)
  const asGiven = (): Promise<Response> => (init === undefined ? next(input) : next(input, init))
  if (!going) return asGiven()
  if ('status' in going) return toResponse(going, url)

  const { exchange, signal, done } = going
  const { edited } = exchange
  const go = (): Promise<Response> => {
    if (edited) return next(...editedCall(input, { ...init, signal }, edited))
    // A test may assert on what its mock was called with, so a mock gets no signal of ours.
    return '_isMockFunction' in next ? asGiven() : next(input, { ...init, signal })
  }
  const response = await going.send(go)
  // A stub may return any object, and the constructor refuses statuses that a server can send.
  const status = response?.status ?? 200
  exchange.respond(status, (name) => response?.headers?.get?.(name))
  return typeof response?.body?.getReader === 'function' && !response.body.locked && status >= 200 && status < 600
    ? relay(response, exchange, signal, done)
    : (watchStubReply(response, going) as Response)
}

const WRAPPED = Symbol.for('vitest-runrecord.fetch')

/** A `fetch` that records model calls. It is a proxy, so a mock that it wraps is still that mock. */
function recordingFetch(next: Fetch): Fetch {
  if (typeof next !== 'function' || WRAPPED in next) return next
  return new Proxy(next, {
    has: (target, key) => key === WRAPPED || key in target,
    apply(target, self, args: Parameters<Fetch>) {
      const scope = currentScope()
      const to = scope?.inModelCall ? undefined : candidate(args[0], args[1])
      return to ? capture(target, scope, to, args[0], args[1]) : Reflect.apply(target, self, args)
    },
  })
}

/** Each assignment gets an accessor of its own, so a descriptor that someone saved still restores what it held. */
function setFetch(next: Fetch): void {
  const wrapped = recordingFetch(next)
  Reflect.defineProperty(globalThis, 'fetch', {
    get: () => wrapped,
    set: setFetch,
    enumerable: true,
    configurable: true,
  })
}

/** Wraps the global `fetch` and whatever is assigned to it. Call it again after the property was redefined. */
export function hookFetch(): void {
  if (typeof globalThis.fetch === 'function') setFetch(globalThis.fetch)
}

/** Wraps the global `fetch` again after each call of a method that may redefine it, such as `vi.stubGlobal`. */
export function hookFetchAfter(owner: object, method: string): void {
  const original: unknown = Reflect.get(owner, method)
  if (typeof original !== 'function' || WRAPPED in original) return
  const hooked = new Proxy(original, {
    has: (target, key) => key === WRAPPED || key in target,
    apply(target, self, args) {
      const result: unknown = Reflect.apply(target, self, args)
      hookFetch()
      return result
    },
  })
  Reflect.set(owner, method, hooked)
}
