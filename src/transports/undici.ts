// Requests that go to an undici dispatcher without passing the global `fetch`: `undici.request`, and a client with
// a `fetch` of its own.
import { currentSending } from '../boundary/site.js'
import {
  answerHandler,
  failHandler,
  globalDispatcherClass,
  listenToHandler,
  onUndiciRequest,
} from '../host/node/undici.js'
import { type Foreign, intercept } from './intercept.js'
import { Route, TOKEN_HEADER, withLastingHeaders } from './route.js'
import { sendRequest } from './send-request.js'

interface DispatchOptions {
  origin?: string | URL
  path: string
  method: string
  headers?: object | null
  body?: unknown
  upgrade?: unknown
}
type Dispatch = (options: DispatchOptions) => unknown

/** On options that have been dealt with. An Agent passes them on to a Pool, and that to a Client, perhaps later. */
const CHECKED = Symbol.for('vitest-runrecord.checked')
const HOOKED = Symbol.for('vitest-runrecord.dispatch')
/** The request classes of the copies of undici whose dispatchers are hooked. */
const hookedCopies = new Set<unknown>()
let dispatching = 0

function headerList(headers: DispatchOptions['headers']): [string, string][] {
  const given: unknown[] =
    headers && Symbol.iterator in headers ? [...(headers as Iterable<unknown>)] : Object.entries(headers ?? {})
  const pairs = Array.isArray(given[0]) ? given : given.flatMap((name, at) => (at % 2 ? [] : [[name, given[at + 1]]]))
  return (pairs as [unknown, unknown][]).flatMap(([name, value]) =>
    [value ?? []].flat().map((one): [string, string] => [String(name).toLowerCase(), String(one)]),
  )
}

function withHeaders(options: DispatchOptions, changes: Record<string, string | undefined>): DispatchOptions {
  const kept = headerList(options.headers).filter(([name]) => !(name in changes))
  const headers: Record<string, string> = {}
  for (const [name, value] of [...kept, ...Object.entries(changes)])
    if (value !== undefined) headers[name] = name in headers ? `${headers[name]}, ${value}` : value
  return { ...options, headers }
}

const withToken = (options: DispatchOptions, token: string | undefined): DispatchOptions =>
  token === undefined ? options : withHeaders(options, { [TOKEN_HEADER]: token })

/** A body's bytes, and whether reading them has used it up. */
async function readBody(body: unknown): Promise<{ bytes: string | Uint8Array; isSpent: boolean }> {
  if (!body || typeof body === 'string' || body instanceof Uint8Array)
    return { bytes: (body || '') as string, isSpent: false }
  if (String(body) === '[object FormData]') {
    const form = new FormData()
    for (const [name, value] of body as FormData) form.append(name, value)
    return { bytes: new Uint8Array(await new Response(form).arrayBuffer()), isSpent: false }
  }
  const parts: BlobPart[] = []
  const isStream = Symbol.asyncIterator in Object(body) || Symbol.iterator in Object(body)
  for await (const part of isStream ? (body as AsyncIterable<BlobPart>) : [body as BlobPart]) parts.push(part)
  return { bytes: Buffer.from(await new Blob(parts).arrayBuffer()), isSpent: isStream }
}

async function capture(route: Route, given: DispatchOptions, handler: object, dispatch: Dispatch): Promise<unknown> {
  const { bytes, isSpent } = await readBody(given.body)
  let options = isSpent ? { ...given, body: bytes } : given
  const pending = await sendRequest(route, headerList(options.headers), bytes)
  if (!pending) return dispatch(withToken(options, route.pass(bytes)))
  if ('status' in pending) return answerHandler(handler, pending.status, pending.headers, pending.body)
  const { watcher, signal } = pending
  const { edited } = watcher
  if (edited) {
    const plain = withHeaders(options, {
      ...edited.headers,
      'content-length': undefined,
      'content-encoding': undefined,
    })
    options = { ...plain, path: edited.url.pathname + edited.url.search, body: edited.body }
  }
  listenToHandler(handler, {
    start: (abort) =>
      signal.aborted ? abort(signal.reason) : signal.addEventListener('abort', () => abort(signal.reason)),
    respond: (status, header) => watcher.respond(status, header, header('content-encoding')),
    chunk: (chunk) => void watcher.chunk(chunk),
    end: pending.end,
  })
  return dispatch(withToken(options, route.token()))
}

/** The origin of a Client or a Pool, to which requests give only a path. */
function originOf(dispatcher: unknown): unknown {
  const key = Object.getOwnPropertySymbols(dispatcher).find(({ description }) => description === 'url')
  return key && Reflect.get(dispatcher as object, key)
}

/** A dispatcher's `dispatch` that records model calls. */
export function recordingDispatch(original: Foreign): Foreign {
  if (HOOKED in original) return original
  const hooked = intercept(original, (call, args, dispatcher) => {
    const [given, handler] = args as [DispatchOptions, object]
    const dispatch: Dispatch = (sent) => {
      dispatching++
      try {
        return call([Object.assign({ [CHECKED]: true }, sent), handler])
      } finally {
        dispatching--
      }
    }
    if (!given || !handler || CHECKED in given) return call(args)
    const options = withLastingHeaders(given)
    currentSending()?.tap?.(handler)
    const url = URL.parse(options.path, String(options.origin ?? originOf(dispatcher)))
    const route = url
      ? Route.of(String(options.method).toUpperCase(), url, () => headerList(options.headers))
      : undefined
    if (!route) return dispatch(options)
    if (route.holds && !options.upgrade) {
      capture(route, options, handler, dispatch).catch((error) => failHandler(handler, error))
      return true
    }
    try {
      if (options.upgrade) route.openSocket()
      return dispatch(withToken(options, route.pass(options.body)))
    } catch (error) {
      failHandler(handler, error)
      return false
    }
  })
  return new Proxy(hooked, { has: (target, key) => key === HOOKED || key in target })
}

/** Hooks the dispatchers of Node's own undici, if that has loaded. The `undici` package sends through them too. */
export function hookGlobalDispatcher(): void {
  const owner = globalDispatcherClass() as { dispatch: Foreign } | undefined
  if (owner) owner.dispatch = recordingDispatch(owner.dispatch)
}

/** Waits for undici's first request, and notices those of a copy that cannot be hooked, such as a bundled one. */
export function hookUndici(): void {
  hookGlobalDispatcher()
  onUndiciRequest((request) => {
    if (dispatching > 0) hookedCopies.add(request.constructor)
    if (hookedCopies.has(request.constructor)) return
    hookGlobalDispatcher()
    const url = URL.parse(request.path, String(request.origin))
    try {
      const route = url && (request.upgrade || request.method === 'POST') ? Route.of(request.method, url) : undefined
      route?.cannotDecode(request.upgrade ? 'over a WebSocket' : 'through a bundled copy of undici')
    } catch (error) {
      failHandler(request, error)
    }
  })
}
