// What the proxy and the span receiver share.
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http'
import type { AddressInfo } from 'node:net'
import { unwatched } from '../boundary/site.js'

/** A server on loopback, for one command. */
export interface Listener {
  port: number
  close(): void
}

/** Serves `handle` on a free port of 127.0.0.1, unless told where. A request whose handling fails loses its connection. */
export function listen(
  handle: (request: IncomingMessage, response: ServerResponse) => Promise<void>,
  { port = 0, host = '127.0.0.1' }: { port?: number; host?: string } = {},
): Promise<Listener> {
  // A client may reuse an idle connection at any time, and a model may take long to answer.
  const server = createServer({ keepAliveTimeout: 0, requestTimeout: 0, noDelay: true }, (request, response) => {
    handle(request, response).catch(() => response.destroy())
  })
  const close = (): void => server.close().closeAllConnections()
  return new Promise((resolve, reject) => {
    server.on('error', reject).unref()
    unwatched(() => server.listen(port, host, () => resolve({ port: (server.address() as AddressInfo).port, close })))
  })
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
