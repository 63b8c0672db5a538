// Requests through `node:http` and `node:https`, and so axios, got and node-fetch.
import type { ClientRequest, IncomingMessage } from 'node:http'
import { clearRealTimeout, isInTimer, realTimeout } from '../host/node/clock.js'
import { onHttpRequest, type WaitingRequest } from '../host/node/http-client.js'
import { before } from './intercept.js'
import { Route, TOKEN_HEADER } from './route.js'
import { type PendingRequest, sendRequest } from './send-request.js'

/** A caller that waits for its socket, or for `100 Continue`, before it writes must not wait for ever. */
const SILENCE_MS = 2000

/** What the caller wrote, and whether that was all. */
interface HeldBody {
  chunks: Buffer[]
  isWhole: boolean
}

/** Takes what is written to a request until it ends, is destroyed or falls silent. Its own methods are then back. */
function holdBody(request: ClientRequest): Promise<HeldBody> {
  return new Promise((resolve) => {
    const chunks: Buffer[] = []
    const release = (isWhole: boolean): void => {
      clearRealTimeout(timer)
      resolve({ chunks, isWhole })
    }
    const timer = realTimeout(() => chunks.length === 0 && release(false), SILENCE_MS)
    const take = (args: unknown[]): (() => void) | undefined => {
      const [chunk, encoding] = args
      if (chunk && typeof chunk !== 'function')
        chunks.push(
          Buffer.from(chunk as string, typeof encoding === 'string' ? (encoding as BufferEncoding) : undefined),
        )
      return args.find((arg): arg is () => void => typeof arg === 'function')
    }
    before(request, 'destroy', () => release(false))
    Object.assign(request, {
      flushHeaders() {},
      write(...args: unknown[]) {
        const written = take(args)
        if (written) process.nextTick(written)
        return true
      },
      end(...args: unknown[]) {
        const sent = take(args)
        if (sent) request.once('finish', sent)
        release(true)
        return request
      },
    })
  })
}

function watch(request: ClientRequest, { watcher, signal, end }: PendingRequest): void {
  const cancel = (): void => {
    watcher.timedOut ||= isInTimer()
    watcher.cancel()
  }
  function watchReply(reply: IncomingMessage): void {
    const { headers } = reply
    watcher.respond(reply.statusCode ?? 0, (name) => headers[name]?.toString(), headers['content-encoding'])
    before(reply, 'push', (chunk) => (chunk === null ? reply.complete && end() : watcher.chunk(chunk as Buffer)))
    // Node destroys a reply whose socket has closed. While that is open, it is the caller who gives up.
    before(reply, 'destroy', (error) => (reply.socket?.destroyed ? end(error ?? 'The connection closed.') : cancel()))
  }
  signal.addEventListener('abort', () => request.destroy(signal.reason))
  before(request, 'destroy', cancel)
  before(request, 'emit', (event, value) => {
    if (event === 'response') watchReply(value as IncomingMessage)
    else if (event === 'error') end(value)
  })
}

const headersOf = (request: ClientRequest): [string, string][] =>
  Object.entries(request.getHeaders()).map(([name, value]) => [name, String(value)])

function setToken(request: ClientRequest, token: string | undefined): void {
  if (token !== undefined && !request.headersSent) request.setHeader(TOKEN_HEADER, token)
}

async function capture(route: Route, { request, connect, answer }: WaitingRequest): Promise<void> {
  let { chunks, isWhole } = await holdBody(request)
  const body = Buffer.concat(chunks)
  const headers = headersOf(request)
  let go = connect
  try {
    if (!isWhole && !request.destroyed) route.cannotDecode('with a body that waits for its connection')
    const pending = isWhole && !request.destroyed ? await sendRequest(route, headers, body) : undefined
    if (!pending) setToken(request, route.pass(body))
    else if ('status' in pending) go = () => answer(pending)
    else {
      watch(request, pending)
      setToken(request, route.token())
      const { edited } = pending.watcher
      if (edited) {
        chunks = [Buffer.from(edited.body)]
        request.path = request.path.replace(route.url.pathname, edited.url.pathname)
        request.removeHeader('content-encoding')
        for (const [name, value] of Object.entries(edited.headers)) request.setHeader(name, value)
        if (request.hasHeader('content-length')) request.setHeader('content-length', chunks[0]?.length ?? 0)
      }
    }
  } finally {
    for (const method of ['write', 'end', 'flushHeaders']) Reflect.deleteProperty(request, method)
  }
  if (request.destroyed) return answer()
  for (const chunk of isWhole ? chunks.slice(0, -1) : chunks) request.write(chunk)
  if (isWhole) request.end(chunks.at(-1))
  go()
}

/** Records the model calls that go through Node's own HTTP client. */
export function hookHttp(): void {
  onHttpRequest((waiting) => {
    const { request, url } = waiting
    // A caller that has set neither may set its headers later.
    const hasHeaders = request.hasHeader('authorization') || request.hasHeader('user-agent')
    const route = url && Route.of(request.method, url, hasHeaders ? () => headersOf(request) : undefined)
    const isUpgrade = request.hasHeader('upgrade')
    const refuse = (error: unknown): void => {
      request.destroy(error as Error)
      waiting.answer()
    }
    if (!route) return waiting.connect()
    if (route.holds && !isUpgrade) return void capture(route, waiting).catch(refuse)
    try {
      if (isUpgrade) route.openSocket()
      const token = route.pass()
      setToken(request, token)
      // A server that is not in sight may be the agent's, which only the body can show.
      for (const method of token === undefined ? (['write', 'end'] as const) : [])
        before(request, method, (chunk) => chunk && typeof chunk !== 'function' && route.pass(chunk))
    } catch (error) {
      return refuse(error)
    }
    waiting.connect()
  })
}

/** Notices a model that is reached over HTTP/2, as gRPC is. The AWS SDK's requests are recorded before they get here. */
export function hookHttp2(): void {
  const http2 = process.getBuiltinModule('node:http2')
  const { connect } = http2
  http2.connect = ((...args: Parameters<typeof connect>) => {
    const [authority] = args
    const session = connect(...args)
    before(session, 'request', (headers) => {
      const { ':method': method = 'GET', ':path': path = '/' } = (headers ?? {}) as Record<string, string>
      const url = URL.parse(path, String(authority))
      if (url) Route.of(method, url)?.cannotDecode('over HTTP/2 or gRPC')
    })
    return session
  }) as typeof connect
}
