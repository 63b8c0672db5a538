// An HTTP server handles each request for the case that sent it, whichever case, hook or process started the server.

import { type EventEmitter, errorMonitor } from 'node:events'
import type { IncomingMessage, ServerResponse } from 'node:http'
import { type AddressInfo, Server } from 'node:net'
import { isInSight, noteServer } from '../boundary/notes.js'
import { currentSite, type Site } from '../boundary/site.js'
import { isObject } from '../json/raw.js'
import { type Foreign, intercept } from './intercept.js'
import { TOKEN_HEADER } from './route.js'

const REQUEST_EVENTS: unknown[] = ['request', 'checkContinue', 'upgrade']

/** Makes an emitter's listeners run through `run`. */
function emitThrough(emitter: { emit: unknown }, run: (emit: () => unknown, args: unknown[]) => unknown): void {
  emitter.emit = intercept(emitter.emit as Foreign, (emit, args) => run(() => emit(args), args))
}

function takeToken(request: IncomingMessage): string | undefined {
  const token = request.headers[TOKEN_HEADER]
  if (typeof token !== 'string') return undefined
  delete request.headers[TOKEN_HEADER]
  const { rawHeaders } = request
  // Node makes this from the raw headers on first use, and goes by how many there were.
  delete request.headersDistinct[TOKEN_HEADER]
  rawHeaders.splice(rawHeaders.indexOf(TOKEN_HEADER), 2)
  return token
}

function watchServer(server: Server, started: Site): void {
  server.prependOnceListener('listening', () => {
    const { port } = server.address() as AddressInfo
    if (port) server.once('close', noteServer(started.rules, port))
  })
  emitThrough(server, (emit, [event, request, response]) => {
    if (!REQUEST_EVENTS.includes(event)) return emit()
    const { run, end } = (currentSite() ?? started).serve(takeToken(request as IncomingMessage))
    // Events of the request's body come from the connection, which has the context of whoever started the server.
    for (const emitter of [request, response] as [IncomingMessage, ServerResponse])
      emitThrough(emitter, (emit) => run(emit))
    ;(response as ServerResponse).once('close', end)
    return run(emit)
  })
}

/** A port accepts connections before `listening` is emitted, and whoever waits for it must find it in sight by then. */
function noteEarly(server: Server, { rules }: Site, given: unknown): void {
  const port = Number(isObject(given) ? given.port : given)
  const url = port > 0 && URL.parse(`http://localhost:${port}`)
  if (!url || isInSight(rules, url)) return
  const forget = noteServer(rules, port)
  const emitter: EventEmitter = server
  emitter.once(errorMonitor, forget).once('listening', () => emitter.off(errorMonitor, forget))
}

/** Watches each HTTP server that starts to listen from now on. */
export function hookServers(): void {
  const watched = new WeakSet<object>()
  const { listen } = Server.prototype
  Server.prototype.listen = intercept(listen as Foreign, (call, args, server) => {
    const site = currentSite()
    const isHttp = server instanceof Server && 'requestTimeout' in server
    if (site && isHttp && !watched.has(server)) watchServer(server, site)
    if (site && isHttp) noteEarly(server, site, args[0])
    if (isHttp) watched.add(server)
    return call(args)
  }) as typeof listen
}
