// The address that cases are given for a service. Each request passes through here, whichever client or process
// sends it, so this is where it is tied to its case.
import http, { type IncomingMessage, type OutgoingHttpHeaders, type ServerResponse } from 'node:http'
import https from 'node:https'
import type { AddressInfo } from 'node:net'
import type { Duplex } from 'node:stream'
import { unwatched } from '../../boundary/site.js'
import { messageOf } from '../../record/storable.js'
import { endToEnd } from '../../transports/forward.js'
import { type Listener, refuse } from '../../transports/loopback.js'

/** One request on its way to the service. */
export interface Passage {
  to: URL
  /** Headers to set on it. */
  headers: OutgoingHttpHeaders
  /** Whether to wait for the service's answer even if the client has left. */
  outlivesClient: boolean
  /** If given, the client gets the end of the reply only after this. */
  beforeEnd?(): Promise<void>
  /** The service has answered in full, or never will. */
  done(): void
  /** The connection to the service broke. It gives the error to tell the client. */
  failed(error: Error): Promise<Error>
}

/** Is called in the context of the case that sent the request. It throws to refuse it. */
export type Admit = (request: IncomingMessage) => Passage

function send(request: IncomingMessage, { to, headers }: Passage, own: OutgoingHttpHeaders): http.ClientRequest {
  // A server may close an idle connection just as it is used again, so none is kept.
  const options = { method: request.method, path: request.url, headers: { ...own, ...headers }, agent: false }
  return unwatched(() => (to.protocol === 'https:' ? https : http).request(to, options))
}

function pass(request: IncomingMessage, response: ServerResponse, passage: Passage): void {
  const framing = request.headers['transfer-encoding'] && { 'transfer-encoding': 'chunked' }
  const outgoing = send(request, passage, { ...endToEnd(request.headers), ...framing })
  const fail = async (cause: Error): Promise<void> => {
    if (response.destroyed || response.writableEnded) return
    const error = await passage.failed(cause)
    if (response.headersSent) response.socket?.destroySoon()
    else refuse(response, 502, error.message)
  }
  outgoing.on('error', fail).on('close', passage.done)
  outgoing.on('response', (reply) => {
    if (response.destroyed) return void outgoing.destroy()
    const headers = endToEnd(reply.headers)
    // With a length, the client would take the last byte for the end.
    if (passage.beforeEnd && request.method !== 'HEAD') delete headers['content-length']
    response.writeHead(reply.statusCode ?? 502, headers).flushHeaders()
    reply.on('error', fail).pipe(response, { end: false })
    reply.on('end', async () => {
      await passage.beforeEnd?.()
      response.end()
    })
  })
  response.on('close', () => {
    if (response.headersSent || !request.complete || !passage.outlivesClient) outgoing.destroy()
  })
  request.pipe(outgoing)
}

function upgrade(request: IncomingMessage, client: Duplex, head: Buffer, passage: Passage): void {
  const outgoing = send(request, passage, request.headers)
  const answer = ({ statusCode, statusMessage, rawHeaders }: IncomingMessage): string =>
    `HTTP/1.1 ${statusCode} ${statusMessage}\r\n${rawHeaders.map((part, at) => part + (at % 2 ? '\r\n' : ': ')).join('')}\r\n`
  client.on('close', passage.done)
  outgoing.on('error', (error) => void passage.failed(error).then(() => client.destroy()))
  outgoing.on('response', (reply) => client.end(answer(reply.destroy()), () => client.destroy()))
  outgoing.on('upgrade', (reply, server: Duplex, rest: Buffer) => {
    client.write(Buffer.concat([Buffer.from(answer(reply), 'latin1'), rest]))
    server.write(head)
    server.on('error', () => client.destroy())
    client.on('close', () => server.destroy())
    client.pipe(server).pipe(client)
  })
  outgoing.end()
}

/** Listens on a free port of 127.0.0.1. It is a server in sight, so each request is handled in its case's scope. */
export async function openFront(admit: Admit): Promise<Listener> {
  const server = http.createServer({ keepAliveTimeout: 0, requestTimeout: 0, noDelay: true }, (request, response) => {
    try {
      pass(request, response, admit(request))
    } catch (error) {
      refuse(response, 502, messageOf(error))
    }
  })
  server.on('upgrade', (request, client, head) => {
    client.on('error', () => {})
    try {
      upgrade(request, client, head, admit(request))
    } catch {
      client.destroy()
    }
  })
  await new Promise<void>((resolve, reject) => server.on('error', reject).unref().listen(0, '127.0.0.1', resolve))
  return { port: (server.address() as AddressInfo).port, close: () => server.close().closeAllConnections() }
}
