// Each variable gets a port of its own, so no request can choose a host that the command was not given.

import { readFileSync } from 'node:fs'
import type { IncomingHttpHeaders, IncomingMessage, ServerResponse } from 'node:http'
import { dirname, join, resolve } from 'node:path'
import { parseEnv } from 'node:util'
import { type Context, inScope } from '../attempt/scope.js'
import { proxyPorts } from '../boundary/local-site.js'
import type { ReplyWatcher } from '../boundary/site.js'
import { orUndefined } from '../errors/or-undefined.js'
import { messageOf } from '../record/storable.js'
import { addSecretOfHeader, withoutCredentials } from '../store/credentials.js'
import { forward } from '../transports/forward.js'
import { type Listener, listen, readAll, refuse } from '../transports/loopback.js'
import { Route } from '../transports/route.js'
import { MAX_REQUEST_BYTES, sendRequest } from '../transports/send-request.js'
import { intendedUrl, type OwnVariables, upstreamsOf } from '../wire/base-urls.js'
import type { Env } from './environment.js'

/** Says whose a request is that may be a model call. */
export type OwnerOf = (headers: IncomingHttpHeaders, body: Buffer) => Context

/** What dotenv, Bun, Vite and Next.js load by themselves, outside production. */
const ENV_FILES = ['.env', '.env.test', '.env.development'].flatMap((name) => [name, `${name}.local`])

/** The `.env` files in a folder and above it, where Python's dotenv and a monorepo's packages look too. */
function dotenvsFrom(folder: string): Env[] {
  const own = ENV_FILES.flatMap<Env>(
    (name) => orUndefined(() => parseEnv(new TextDecoder().decode(readFileSync(join(folder, name))))) ?? [],
  )
  return dirname(folder) === folder ? own : [...own, ...dotenvsFrom(dirname(folder))]
}

/** The recording proxy of one command or service. */
export class RecordingProxy {
  /** The variables that send the command here. */
  readonly env: Record<string, string> = {}
  readonly #ownerOf: OwnerOf
  readonly #listeners: Listener[] = []
  readonly #watchers = new Set<ReplyWatcher>()

  constructor(ownerOf: OwnerOf) {
    this.#ownerOf = ownerOf
  }

  /** Listens for a command that runs in `cwd`, and would have had `env` without the proxy. */
  async open(option: true | Record<string, string>, env: Env, cwd: string): Promise<void> {
    const upstreams = new Map(upstreamsOf(option, env))
    const own: OwnVariables = { env, dotenvs: dotenvsFrom(resolve(cwd)) }
    // The Node SDK refuses an Azure endpoint beside this variable, and without a key nothing else can use it.
    const isAzureOnly =
      env.AZURE_OPENAI_ENDPOINT && !env.OPENAI_BASE_URL && (env.OPENAI_API_KEY ?? 'replay') === 'replay'
    if (option === true && isAzureOnly) upstreams.delete('OPENAI_BASE_URL')
    for (const [variable, upstream] of upstreams) {
      const urlOf = (path: string, headers: IncomingHttpHeaders): URL =>
        intendedUrl({ variable, path, headers }, upstreams, own)
      const listener = await listen(async (request, response) => {
        if (!request.url?.startsWith('/'))
          return refuse(response, 400, `This proxy forwards only to ${upstream.origin}.`)
        try {
          await this.#handle(urlOf(request.url, request.headers), request, response)
        } catch (error) {
          refuse(response, 400, messageOf(error))
        }
      })
      this.#listeners.push(listener)
      proxyPorts.add(String(listener.port))
      withoutCredentials(upstream)
      const local = Object.assign(new URL(upstream), { protocol: 'http:', host: `127.0.0.1:${listener.port}` })
      this.env[variable] = local.href.replace(/\/$/, '')
    }
  }

  /** Ends the calls that are still open, keeping what they had given. */
  close(): void {
    for (const watcher of this.#watchers) watcher.cancel()
    for (const { port, close } of this.#listeners.splice(0)) {
      proxyPorts.delete(String(port))
      close()
    }
  }

  async #handle(url: URL, request: IncomingMessage, response: ServerResponse): Promise<void> {
    // A client that is refused a WebSocket falls back to HTTP, which can be recorded.
    if (/websocket/i.test(request.headers.upgrade ?? '')) return refuse(response, 426, 'This proxy speaks only HTTP.')
    const headers = Object.entries(request.headers).map(([name, value]): [string, string] => [name, String(value)])
    for (const [name, value] of headers) addSecretOfHeader(name, value)
    const routeIn = (owner: Context): Route | undefined =>
      inScope(owner, () => Route.of(request.method ?? 'GET', url, () => headers))
    if (!routeIn(undefined)?.holds) return forward(request, response, url, undefined)

    const body = await readAll(request, MAX_REQUEST_BYTES)
    if (!body) return refuse(response, 413, `The request is over ${MAX_REQUEST_BYTES / 2 ** 20} MiB.`)
    if (response.destroyed) return
    const pending = await sendRequest(routeIn(this.#ownerOf(request.headers, body)) as Route, headers, body)
    if (!pending) return forward(request, response, url, body)
    if ('status' in pending) return void response.writeHead(pending.status, pending.headers).end(pending.body)
    const { watcher } = pending
    if (response.destroyed) return watcher.cancel()
    this.#watchers.add(watcher)
    response.once('close', () => this.#watchers.delete(watcher))
    pending.signal.addEventListener('abort', () => response.destroy())
    forward(request, response, url, body, watcher)
  }
}
