import http, { type IncomingHttpHeaders, type IncomingMessage, type ServerResponse } from 'node:http'
import https from 'node:https'
import { type ReplyWatcher, unwatched } from '../boundary/site.js'
import { messageOf } from '../record/storable.js'
import { refuse } from './loopback.js'

/** Headers that are about one connection (RFC 9110, 7.6.1), or that the proxy has answered itself. */
const HOP_BY_HOP = /^(?:connection|keep-alive|proxy-.*|te|trailer|transfer-encoding|upgrade|host|expect)$/

/** The headers that a proxy passes on. */
export function endToEnd(headers: IncomingHttpHeaders): IncomingHttpHeaders {
  return Object.fromEntries(Object.entries(headers).filter(([name]) => !HOP_BY_HOP.test(name)))
}

function relay(reply: IncomingMessage, response: ServerResponse, watcher: ReplyWatcher | undefined): void {
  const headers = endToEnd(reply.headers)
  watcher?.respond(reply.statusCode ?? 502, (name) => headers[name]?.toString(), headers['content-encoding'])
  response.writeHead(reply.statusCode ?? 502, headers).flushHeaders()
  reply.on('data', (chunk: Buffer) => watcher?.chunk(chunk))
  reply.on('end', () => watcher?.end())
  reply.on('error', (error) => {
    watcher?.fail(error)
    // The client gets what did arrive, and then the same broken connection.
    response.socket?.destroySoon()
  })
  reply.pipe(response)
}

/**
 * Sends a request on to `url` and its reply back. Redirects go back to the client, unfollowed.
 * `within` starts the request, by default out of the transports' sight.
 */
export function forward(
  request: IncomingMessage,
  response: ServerResponse,
  givenUrl: URL,
  givenBody: Buffer | undefined,
  watcher?: ReplyWatcher,
  within: <Result>(start: () => Result) => Result = unwatched,
): void {
  const edited = watcher?.edited
  const [url, body] = edited ? [edited.url, Buffer.from(edited.body)] : [givenUrl, givenBody]
  const headers = { ...endToEnd(request.headers), ...edited?.headers }
  if (edited) delete headers['content-encoding']
  if (body) headers['content-length'] = String(body.length)
  // The client may accept an encoding that cannot be read here.
  if (watcher) headers['accept-encoding'] = 'identity'
  const outgoing = within(() =>
    (url.protocol === 'https:' ? https : http).request(url, { method: request.method, headers }),
  )
  outgoing.on('response', (reply) => {
    try {
      relay(reply, response, watcher)
    } catch (error) {
      outgoing.destroy(error as Error)
    }
  })
  outgoing.on('error', (error: NodeJS.ErrnoException) => {
    watcher?.fail(error.message ? error : error.code)
    if (response.headersSent) response.socket?.destroySoon()
    else refuse(response, 502, `The proxy cannot reach ${url.origin}: ${messageOf(error) || error.code}`)
  })
  response.on('close', () => {
    if (response.writableFinished) return
    watcher?.cancel()
    outgoing.destroy()
  })
  if (body) outgoing.end(body)
  else request.pipe(outgoing)
}
