import { mayBeModelCall } from '../wire/protocols.js'
import { Exchange, type LocalReply, type OutgoingRequest, refuseOutsideCase } from './exchange.js'
import { relay } from './relay.js'
import { currentScope, inScope, type Scope } from './scope.js'

type Fetch = typeof fetch
type Input = Parameters<Fetch>[0]

/** The URL of a request that may be a model call. */
function candidateUrl(input: Input, init: RequestInit | undefined): URL | undefined {
  const request = typeof input === 'object' && input !== null && 'url' in input ? input : undefined
  if (String(init?.method ?? request?.method).toUpperCase() !== 'POST') return undefined
  const url = URL.parse(request?.url ?? String(input))
  return url && mayBeModelCall(url.pathname) ? url : undefined
}

/** The body as text, and an `init` that can still be sent. */
async function readBody(input: Input, init: RequestInit | undefined): Promise<[string, RequestInit | undefined]> {
  const body = init?.body
  if (body === undefined || body === null) return [input instanceof Request ? await input.clone().text() : '', init]
  if (body instanceof FormData || body instanceof URLSearchParams) return ['', init]
  const bytes = Buffer.from(await new Response(body).arrayBuffer())
  // A stream can be read only once, so its bytes are sent in its place.
  return [bytes.toString(), Symbol.asyncIterator in Object(body) ? { ...init, body: bytes } : init]
}

function headersOf(input: Input, init: RequestInit | undefined): Iterable<[string, string]> {
  const headers = init?.headers ?? (input instanceof Request ? input.headers : {})
  return headers instanceof Headers ? headers : new Headers(headers)
}

function toResponse({ status, headers, body }: LocalReply, url: URL): Response {
  return Object.defineProperty(new Response(body as BodyInit, { status, headers }), 'url', { value: url.href })
}

async function send(
  exchange: Exchange,
  url: URL,
  theirs: AbortSignal | null | undefined,
  go: (signal: AbortSignal) => Promise<Response>,
): Promise<Response> {
  const controller = new AbortController()
  const forward = (): void => controller.abort(theirs?.reason)
  const done = (): void => theirs?.removeEventListener('abort', forward)
  exchange.onStop = (reason) => controller.abort(reason)
  if (theirs?.aborted) forward()
  else theirs?.addEventListener('abort', forward)

  try {
    const local = controller.signal.aborted ? undefined : await exchange.admit(controller.signal)
    if (local) {
      done()
      return toResponse(local, url)
    }
    const response = await go(controller.signal)
    exchange.respond(response?.status ?? 200, (name) => response?.headers?.get?.(name))
    // A stub may return any object, and the constructor refuses statuses that a server can send.
    if (
      typeof response?.body?.getReader === 'function' &&
      !response.body.locked &&
      response.status >= 200 &&
      response.status < 600
    ) {
      return relay(response, exchange, controller.signal, done)
    }
    exchange.fail('The reply has no body that can be read.')
    return response
  } catch (error) {
    if (controller.signal.aborted) exchange.cancel()
    else exchange.fail(error)
    done()
    throw error
  }
}

async function capture(
  next: Fetch,
  scope: Scope | undefined,
  url: URL,
  input: Input,
  given?: RequestInit,
): Promise<Response> {
  const [body, init] = typeof given?.body === 'string' ? [given.body, given] : await readBody(input, given)
  const request: OutgoingRequest = { url, headers: headersOf(input, init), body }
  // A judge still grades a case that timed out.
  if (scope?.recorder.stopped && (scope.judge === null || scope.recorder.closed)) throw scope.recorder.stopped
  if (!scope || scope.recorder.closed) {
    const refused = refuseOutsideCase(request)
    return refused ? toResponse(refused, url) : next(input, init)
  }
  const exchange = Exchange.begin(scope, request)
  if (!exchange) return next(input, init)
  const theirs = init?.signal === undefined && input instanceof Request ? input.signal : init?.signal
  return send(exchange, url, theirs, (signal) =>
    inScope({ ...scope, inModelCall: true }, () => next(input, { ...init, signal })),
  )
}

const WRAPPED = Symbol.for('vitest-runrecord.fetch')

/** A `fetch` that records model calls. It is a proxy, so a mock that it wraps is still that mock. */
export function recordingFetch(next: Fetch): Fetch {
  if (typeof next !== 'function' || WRAPPED in next) return next
  return new Proxy(next, {
    has: (target, key) => key === WRAPPED || key in target,
    apply(target, self, args: Parameters<Fetch>) {
      const scope = currentScope()
      const url = scope?.inModelCall ? undefined : candidateUrl(args[0], args[1])
      return url ? capture(target, scope, url, args[0], args[1]) : Reflect.apply(target, self, args)
    },
  })
}

/** Wraps the global `fetch`, again if a test or a mocking library has replaced it. */
export function hookFetch(): void {
  const wrapped = recordingFetch(globalThis.fetch)
  if (wrapped !== globalThis.fetch) globalThis.fetch = wrapped
}
