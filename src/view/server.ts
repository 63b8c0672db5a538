import { once } from 'node:events'
import { createServer, type IncomingMessage, type Server } from 'node:http'
import type { AddressInfo } from 'node:net'
import { text } from 'node:stream/consumers'
import { pageOf } from '../../reporters/html/page.js'
import { isUserError, UserError } from '../errors/user-error.js'
import { messageOf } from '../record/storable.js'
import { codeOf } from '../store/files.js'
import { apiFor } from './api.js'

const USUAL_PORT = 4319
const MOST_BODY_BYTES = 2 ** 20
/** Any port, so that a tunnel to another one works. A name that merely resolves to loopback is a rebinding attack. */
const LOOPBACK_HOST = /^(?:127\.0\.0\.1|localhost|\[::1\])(?::\d+)?$/i

type HttpReply = [status: number, type: string, body: string | Buffer]

const refusal = (status: number, message: string): HttpReply => [status, 'text/plain; charset=utf-8', message]

function isFromOwnPage({ headers: { host = '', origin, 'sec-fetch-site': site }, url }: IncomingMessage): boolean {
  if (!LOOPBACK_HOST.test(host) || (origin !== undefined && origin !== `http://${host}`)) return false
  // Another site's <img> or <script> sends no Origin. A link to the page itself is harmless.
  return url === '/' || site === undefined || site === 'same-origin' || site === 'none'
}

async function listen(server: Server, port: number | undefined): Promise<void> {
  try {
    await once(server.listen(port ?? USUAL_PORT, '127.0.0.1'), 'listening')
  } catch (error) {
    if (port === undefined && codeOf(error) === 'EADDRINUSE') return listen(server, 0)
    const why = codeOf(error) === 'EADDRINUSE' ? 'it is in use' : messageOf(error)
    throw new UserError(`Cannot listen on port ${port ?? USUAL_PORT}: ${why}. Choose another with --port.`)
  }
}

/** Serves the report over all runs on loopback. Without a `port` it takes the usual one, or else any that is free. */
export async function startView(options: {
  runsDir: string
  reviewer: string
  port?: number
}): Promise<{ url: string; server: Server }> {
  const page = pageOf(true)
  const api = apiFor(options.runsDir, options.reviewer)

  async function answer(request: IncomingMessage): Promise<HttpReply> {
    if (!isFromOwnPage(request))
      return refusal(403, 'Only pages on 127.0.0.1 or localhost that this server sent may ask it.')
    const { method, headers, url = '' } = request
    const [, path, query] = /^([^?]*)(.*)$/s.exec(url) ?? []
    if (method === 'GET' && path === '/') return [200, 'text/html; charset=utf-8', page.markup + page.script]
    const handler = api.get(`${method} ${path}`)
    if (!handler) return refusal(404, 'There is nothing here.')
    if (method === 'POST') {
      if (!headers['content-type']?.startsWith('application/json')) return refusal(415, 'Send application/json.')
      if (!(Number(headers['content-length']) <= MOST_BODY_BYTES))
        return refusal(413, 'Send at most 1 MB, with its length.')
    }
    const result = await handler(new URLSearchParams(query), method === 'POST' ? await text(request) : '')
    return Buffer.isBuffer(result)
      ? [200, 'application/octet-stream', result]
      : [200, 'application/json', JSON.stringify(result)]
  }

  const server = createServer(async (request, response) => {
    const [status, type, body] = await answer(request).catch((error) =>
      refusal(isUserError(error) ? 400 : 500, messageOf(error)),
    )
    response.writeHead(status, {
      'content-type': type,
      'content-security-policy': `${page.policy}; frame-ancestors 'none'`,
      'cross-origin-resource-policy': 'same-origin',
      'x-content-type-options': 'nosniff',
      'cache-control': 'no-store',
    })
    response.end(body)
  })
  await listen(server, options.port)
  return { url: `http://127.0.0.1:${(server.address() as AddressInfo).port}/`, server }
}
