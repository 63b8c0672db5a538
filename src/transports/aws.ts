// Records what passes through one of the AWS SDK's request handlers: HTTP/2, Node's `http` or `fetch`.
import { finished, Readable } from 'node:stream'
import { whileSending } from '../boundary/site.js'
import type { EditedRequest } from '../edits/apply.js'
import { nextTurn } from '../host/node/clock.js'
import { isObject } from '../json/raw.js'
import { type Foreign, intercept } from './intercept.js'
import { Route } from './route.js'
import { orFail, type PendingRequest, sendRequest } from './send-request.js'

interface HttpRequest {
  method: string
  protocol: string
  hostname: string
  port?: number
  path: string
  headers: Record<string, string>
  body?: unknown
}
interface HttpResponse {
  statusCode: number
  headers: Record<string, string>
  body?: unknown
}
type HandleOptions = { abortSignal?: AbortSignal } | undefined
type Handle = (request: HttpRequest, options?: HandleOptions) => Promise<{ response: HttpResponse }>

const asBytes = (body: unknown): Buffer | undefined =>
  typeof body === 'string' || body instanceof Uint8Array ? Buffer.from(body) : undefined

/** A stream with the same bytes, errors and cancellation as `source`, which is read as fast as it comes. */
function relayStream(source: Readable, { watcher, end }: PendingRequest): Readable {
  const copy = new Readable({
    read: () => void source.resume(),
    destroy(error, callback) {
      watcher.cancel()
      source.destroy()
      callback(error)
    },
  })
  // The source may fail before the SDK listens. The SDK still finds the error when it reads.
  copy.on('error', () => {})
  source.on('data', (chunk: Uint8Array | string) => {
    watcher.chunk(typeof chunk === 'string' ? Buffer.from(chunk) : chunk)
    // Past the limit nothing is kept, so the SDK's own pace bounds the memory.
    if (!copy.push(chunk) && watcher.oversized) source.pause()
  })
  finished(source, { writable: false }, async (error) => {
    end(error ?? undefined)
    if (!error) return void copy.push(null)
    // Destroying a stream drops what it holds, so the SDK first gets its turn to read what did arrive.
    await nextTurn()
    copy.destroy(error)
  })
  return copy
}

/** The SDK gives `fetch` its signal in a `Request`, and Node stops following that once the `Request` is collected. */
function fromFetch(body: ReadableStream, signal: AbortSignal): Readable {
  const source = Readable.fromWeb(body as never)
  const stop = (): unknown => source.destroy(signal.reason)
  if (signal.aborted) stop()
  else signal.addEventListener('abort', stop)
  return source
}

const urlOf = ({ protocol, hostname, port, path }: HttpRequest): URL =>
  new URL(`${protocol}//${hostname}${port ? `:${port}` : ''}${path}`)

/** Signs a request as its client does. */
export type Sign = (request: HttpRequest) => Promise<HttpRequest>

/** A signature covers the path and the body, so an edited request needs a new one. An API key does not. */
async function editedRequest(request: HttpRequest, { url, body }: EditedRequest, sign: Sign): Promise<HttpRequest> {
  const kept = Object.entries(request.headers).filter(
    ([name]) => !/^(?:content-length|x-amz-content-sha256)$/i.test(name),
  )
  const headers = { ...Object.fromEntries(kept), 'content-length': String(Buffer.byteLength(body)) }
  const edited = { ...request, path: url.pathname, headers, body }
  return request.headers.authorization?.startsWith('AWS4-') ? sign(edited) : edited
}

async function capture(
  route: Route,
  next: Handle,
  sign: Sign,
  request: HttpRequest,
  options: HandleOptions,
): ReturnType<Handle> {
  const { headers } = request
  const named = Object.entries(headers).map(([name, value]): [string, string] => [name.toLowerCase(), value])
  const going = await sendRequest(route, named, asBytes(request.body) ?? '', options?.abortSignal)
  if (!going) return next(request, options)
  if ('status' in going) {
    const body = Readable.from([going.body], { objectMode: false })
    return { response: { statusCode: going.status, headers: going.headers, body } }
  }

  const { watcher, signal } = going
  const output = await orFail(going, () =>
    whileSending({}, async () =>
      next(watcher.edited ? await editedRequest(request, watcher.edited, sign) : request, {
        ...options,
        abortSignal: signal,
      }),
    ),
  )
  const { response } = output
  watcher.respond(response.statusCode, (name) => response.headers?.[name])
  if (response.body instanceof Readable) response.body = relayStream(response.body, going)
  else if (response.body instanceof ReadableStream) {
    response.body = Readable.toWeb(relayStream(fromFetch(response.body, signal), going))
  } else {
    watcher.chunk(asBytes(response.body) ?? Buffer.alloc(0))
    going.end()
  }
  return output
}

const recording = new WeakSet<object>()

/** Makes a client's `requestHandler` record the model calls that it sends. */
export function recordRequestsOf(handler: unknown, sign: Sign): void {
  if (!isObject(handler) || typeof handler.handle !== 'function' || recording.has(handler.handle)) return
  const handle = intercept(handler.handle as Foreign, (call, args) => {
    const [request, options] = args as Parameters<Handle>
    const route = Route.of(request.method, urlOf(request))
    return route?.holds ? capture(route, (...given) => call(given) as never, sign, request, options) : call(args)
  })
  recording.add(handle)
  Reflect.defineProperty(handler, 'handle', { value: handle, writable: true, configurable: true })
}
