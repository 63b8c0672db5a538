import { type LocalReply, type Sending, whileSending } from '../boundary/site.js'
import { orUndefined } from '../errors/or-undefined.js'
import { nextTurn } from '../host/node/clock.js'
import { listenToHandler } from '../host/node/undici.js'
import { relay } from './relay.js'
import { Route, TOKEN_HEADER, withLastingHeaders } from './route.js'
import { orFail, type PendingRequest, sendRequest } from './send-request.js'
import { watchStubReply } from './stub-reply.js'

type Fetch = typeof fetch
type FetchInput = Parameters<Fetch>[0]
type Init = RequestInit | undefined

/** Node's own `fetch`. What it sends passes through undici unchanged, which is not so for a stub or a wrapper. */
const isNative = (next: Fetch): boolean =>
  /internal\/deps\/undici|lazyUndici/.test(Function.prototype.toString.call(next))

function routeOf(input: FetchInput, init: Init): Route | undefined {
  const request = typeof input === 'object' && input !== null && 'url' in input ? input : undefined
  const url = URL.parse(request?.url ?? String(input))
  const method = String(init?.method ?? request?.method ?? 'GET').toUpperCase()
  // Bad headers are for fetch to refuse, which it does by a rejection.
  return url ? Route.of(method, url, () => orUndefined(() => headersOf(input, init)) ?? []) : undefined
}

/** The body, and an `init` that can still be sent. */
async function readBody(input: FetchInput, init: Init): Promise<[string | Uint8Array, Init]> {
  const body = init?.body
  if (body === undefined || body === null) {
    return [input instanceof Request ? Buffer.from(await input.clone().arrayBuffer()) : '', init]
  }
  const bytes = Buffer.from(await new Response(body).arrayBuffer())
  // A stream can be read only once, so its bytes are sent in its place.
  return [bytes, Symbol.asyncIterator in Object(body) ? { ...init, body: bytes } : init]
}

/** The start of a request's body, if it is there already. A stream may wait for the reply before it gives any. */
async function readyBytes(request: Request): Promise<unknown> {
  const reader = request.bodyUsed ? undefined : request.clone().body?.getReader()
  const first = await Promise.race([reader?.read().catch(() => undefined), nextTurn()])
  reader?.cancel().catch(() => {})
  return first?.value
}

function headersOf(input: FetchInput, init: Init): Headers {
  const headers = init?.headers ?? (input instanceof Request ? input.headers : {})
  return headers instanceof Headers ? headers : new Headers(headers)
}

function withToken(input: FetchInput, init: Init, token: string | undefined): Init {
  if (token === undefined) return init
  const headers = new Headers(headersOf(input, init))
  headers.set(TOKEN_HEADER, token)
  return { ...init, headers }
}

function toResponse({ status, headers, body }: LocalReply, url: URL): Response {
  const response = new Response(body.length > 0 ? (body as BodyInit) : null, { status, headers })
  return Object.defineProperty(response, 'url', { value: url.href })
}

/** Listens to a reply as undici receives it, so that the SDK can have the response itself. */
class Tap implements Sending {
  isListening = false
  readonly #pending: PendingRequest

  constructor(pending: PendingRequest) {
    this.#pending = pending
  }

  tap(handler: object): void {
    // Any other handler than fetch's own plain object is an interceptor's, which may retry or change the reply.
    // In a vm pool, that object's `Object` is not this module's.
    if (Object.getPrototypeOf(Object.getPrototypeOf(handler) ?? {}) !== null) return
    const { watcher, end } = this.#pending
    let isFinal = false
    listenToHandler(handler, {
      respond: (status, header) => {
        // A redirect is followed by another request.
        isFinal = status < 300 || status >= 400
        this.isListening = isFinal
        if (isFinal) watcher.respond(status, header, header('content-encoding'))
      },
      chunk(bytes) {
        if (isFinal) watcher.chunk(bytes)
        // The SDK's own delays are not the provider's. Past the limit nothing is kept, so its pace bounds the memory.
        return isFinal && !watcher.oversized
      },
      end: (error) => isFinal && end(error),
    })
  }
}

/** One of the user's `fetch` functions, with what is known of it. */
interface WrappedFetch {
  next: Fetch
  isNative: boolean
}

/** Sends a request that is no model call. A stub may call one itself, as an app in the same process does. */
function pass(
  { next, isNative }: WrappedFetch,
  route: Route,
  input: FetchInput,
  init: Init,
  body: unknown,
): Promise<Response> {
  if (!isNative) return init === undefined ? next(input) : next(input, init)
  const sent = withToken(input, init, route.pass(body))
  return whileSending({}, () => next(input, sent))
}

async function capture(target: WrappedFetch, route: Route, given: FetchInput, givenInit: Init): Promise<Response> {
  if (!route.holds) {
    const isInRequest = given instanceof Request && given.body !== null && !givenInit?.body && route.mayHideWork
    return pass(target, route, given, givenInit, isInRequest ? await readyBytes(given) : givenInit?.body)
  }
  let [input, [body, init]] = [
    given,
    typeof givenInit?.body === 'string' ? [givenInit.body, givenInit] : await readBody(given, givenInit),
  ]
  const theirs = init?.signal === undefined && input instanceof Request ? input.signal : init?.signal
  const pending = await sendRequest(route, headersOf(input, init), body, theirs)
  if (!pending) return pass(target, route, input, init, body)
  if ('status' in pending) return toResponse(pending, route.url)

  const { next } = target
  const { watcher, signal } = pending
  if (watcher.edited) {
    const headers = new Headers(headersOf(input, init))
    for (const name of ['content-length', 'content-encoding']) headers.delete(name)
    for (const [name, value] of Object.entries(watcher.edited.headers)) headers.set(name, value)
    ;[input, init] = [watcher.edited.url.href, { ...init, method: route.method, headers, body: watcher.edited.body }]
  }
  // A test may assert on what its mock was called with, so a mock gets nothing of ours.
  if (!('_isMockFunction' in next)) init = { ...withToken(input, init, route.token()), signal }
  const tap = target.isNative ? new Tap(pending) : undefined
  const send = (): Promise<Response> => (init === undefined ? next(input) : next(input, init))
  const response = await orFail(pending, () => whileSending(tap ?? {}, send))
  if (tap?.isListening) return response
  // A stub may return any object, and the constructor refuses statuses that a server can send.
  const status = response?.status ?? 200
  watcher.respond(status, (name) => response?.headers?.get?.(name))
  return typeof response?.body?.getReader === 'function' && !response.body.locked && status >= 200 && status < 600
    ? relay(response, pending)
    : (watchStubReply(response, pending) as Response)
}

const WRAPPED = Symbol.for('vitest-runrecord.fetch')

/** A `fetch` that records model calls. It is a proxy, so a mock that it wraps is still that mock. */
function recordingFetch(next: Fetch): Fetch {
  if (typeof next !== 'function' || WRAPPED in next) return next
  const target = { next, isNative: isNative(next) }
  return new Proxy(next, {
    has: (_, key) => key === WRAPPED || key in next,
    apply(_, self, args: Parameters<Fetch>) {
      if (args[1]) args[1] = withLastingHeaders(args[1])
      const route = routeOf(args[0], args[1])
      return route && (route.holds || target.isNative)
        ? capture(target, route, args[0], args[1])
        : Reflect.apply(next, self, args)
    },
  })
}

let lastGetter: (() => Fetch) | undefined

/** Each assignment gets an accessor of its own, so a descriptor that someone saved still restores what it held. */
function setFetch(next: Fetch): void {
  const wrapped = recordingFetch(next)
  lastGetter = () => wrapped
  Reflect.defineProperty(globalThis, 'fetch', {
    get: lastGetter,
    set: setFetch,
    enumerable: true,
    configurable: true,
  })
}

/** Wraps the global `fetch` and whatever is assigned to it. Call it again after the property was redefined. */
export function hookFetch(): void {
  const { get, set } = Object.getOwnPropertyDescriptor(globalThis, 'fetch') ?? {}
  const isInPlace = get === lastGetter && set === setFetch
  if (!isInPlace && typeof globalThis.fetch === 'function') setFetch(globalThis.fetch)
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
