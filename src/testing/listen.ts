import { once } from 'node:events'
import { createServer as createHttp1, type IncomingMessage, type ServerResponse } from 'node:http'
import { createServer as createHttp2, type Http2ServerRequest, type Http2ServerResponse } from 'node:http2'
import { type AddressInfo, createServer, type Socket } from 'node:net'

/** Handles a request of either HTTP version. */
export type EitherHttpHandler = (
  request: IncomingMessage | Http2ServerRequest,
  response: ServerResponse | Http2ServerResponse,
) => void

/** An HTTP/2 connection opens with `PRI * HTTP/2.0`, and no HTTP/1.1 method starts that way. */
const PREFACE = 'PRI'

/** Serves HTTP/1.1 and cleartext HTTP/2, which the AWS SDK speaks, on one loopback port. */
export async function listen(handle: EitherHttpHandler, port: number, keepAlive: boolean) {
  // No idle timeout: closing a pooled connection races with the client's next request.
  const http1 = createHttp1({ keepAliveTimeout: 0 }, handle)
  const http2 = createHttp2(handle)
  const sockets = new Set<Socket>()
  const server = createServer({ noDelay: true }, (socket) => {
    sockets.add(socket)
    socket.on('close', () => sockets.delete(socket)).on('error', () => socket.destroy())
    if (!keepAlive) socket.unref()
    let head = Buffer.alloc(0)
    socket.on('data', function sniff(data: Buffer) {
      head = Buffer.concat([head, data])
      if (head.length < PREFACE.length) return
      socket.off('data', sniff).pause().unshift(head)
      if (head.toString('latin1', 0, PREFACE.length) === PREFACE) return void http2.emit('connection', socket)
      http1.emit('connection', socket)
      socket.resume()
    })
  })
  await once(server.listen({ host: '127.0.0.1', port, backlog: 4096 }), 'listening')
  if (!keepAlive) server.unref()
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    close: () =>
      new Promise<void>((resolve) => {
        server.close(() => resolve())
        for (const socket of sockets) socket.destroy()
      }),
  }
}
