// What the proxy and the span receiver share.
import { createServer, type IncomingMessage, type Server, type ServerResponse } from 'node:http'
import type { AddressInfo } from 'node:net'
import { unwatched } from '../boundary/site.js'
import { listenAtOnce } from '../host/node/listen-at-once.js'

/** A server on loopback, for one command. */
export interface Listener {
  port: number
  close(): void
}

type RequestHandler = (request: IncomingMessage, response: ServerResponse) => Promise<void>

/** A request whose handling fails loses its connection. */
function serverFor(handle: RequestHandler): { server: Server; close(): void } {
  // A client may reuse an idle connection at any time, and a model may take long to answer.
  const server = createServer({ keepAliveTimeout: 0, requestTimeout: 0, noDelay: true }, (request, response) => {
    handle(request, response).catch(() => response.destroy())
  })
  return { server: server.unref(), close: () => server.close().closeAllConnections() }
}

/** Serves `handle` on a free port of 127.0.0.1, unless told where. */
export function listen(
  handle: RequestHandler,
  { port = 0, host = '127.0.0.1' }: { port?: number; host?: string } = {},
): Promise<Listener> {
  const { server, close } = serverFor(handle)
  return new Promise((resolve, reject) => {
    server.on('error', reject)
    unwatched(() => server.listen(port, host, () => resolve({ port: (server.address() as AddressInfo).port, close })))
  })
}

/** As `listen`, for a caller that cannot wait for its port. */
export function listenNow(handle: RequestHandler): Listener {
  const { server, close } = serverFor(handle)
  return { port: listenAtOnce(server.on('error', () => {})), close }
}

/** All of a stream; undefined if it is longer than `limit`. */
export async function readAll(stream: AsyncIterable<Buffer>, limit: number): Promise<Buffer | undefined> {
  const chunks: Buffer[] = []
  let bytes = 0
  for await (const chunk of stream) {
    bytes += chunk.length
    if (bytes > limit) return undefined
    chunks.push(chunk)
  }
  return Buffer.concat(chunks)
}

/** Answers with an error in the shape that the model SDKs show. */
export function refuse(response: ServerResponse, status: number, message: string): void {
  response.writeHead(status, { 'content-type': 'application/json' })
  response.end(JSON.stringify({ type: 'error', message, error: { type: 'proxy_error', message } }))
}

/** The variables that keep a command's requests to our servers away from the user's own HTTP proxy. */
export function directToLoopback(env: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
  if (!Object.keys(env).some((name) => /^(?:https?|all)_proxy$/i.test(name) && env[name])) return {}
  const listed = env.no_proxy || env.NO_PROXY
  const hosts = listed === '*' ? listed : `${listed ? `${listed},` : ''}127.0.0.1`
  return { no_proxy: hosts, NO_PROXY: hosts }
}
