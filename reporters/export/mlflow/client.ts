// MLflow's REST API. Every request goes to the server that the user named, and no redirect is followed.

import { setTimeout as sleep } from 'node:timers/promises'
import { UserError } from '../../../src/errors/user-error.js'
import { isObject, tryParse } from '../../../src/json/raw.js'
import { messageOf } from '../../../src/record/storable.js'
import { addSecret } from '../../../src/store/credentials.js'
import { asStored } from '../../../src/store/write.js'
import { oneLine } from '../../../src/text/format.js'

const TRIES = 3
const TIMEOUT_MS = 120_000
const SLOWEST_BYTES_A_MS = 100
const PASSING = new Set([408, 429, 500, 502, 503, 504])
const AGAIN = 'Export again to finish: nothing is logged twice.'

/** A refusal by the server. `reason` is MLflow's `error_code`. */
export class MlflowError extends UserError {
  readonly reason: unknown

  constructor(message: string, reason: unknown) {
    super(message)
    this.reason = reason
  }
}

/** As in MLflow's own client, a user name and password win over a token. */
function authorization(env: NodeJS.ProcessEnv): string | undefined {
  const { MLFLOW_TRACKING_USERNAME: user, MLFLOW_TRACKING_PASSWORD: password } = env
  const basic = user && password ? Buffer.from(`${user}:${password}`).toString('base64') : undefined
  const token = env.MLFLOW_TRACKING_TOKEN?.trim()
  for (const secret of [password, basic, token]) if (secret) addSecret(secret)
  if (basic) return `Basic ${basic}`
  if (token && /[^ -~]/.test(token)) throw new UserError('MLFLOW_TRACKING_TOKEN must be one line of ASCII.')
  return token ? `Bearer ${token}` : undefined
}

function adviceFor(status: number, fromMlflow: boolean): string {
  if (status === 401 || status === 403)
    return 'Check MLFLOW_TRACKING_TOKEN, or MLFLOW_TRACKING_USERNAME and MLFLOW_TRACKING_PASSWORD.'
  if (status >= 300 && status < 400) return 'Give --mlflow the address that it redirects to.'
  return fromMlflow || PASSING.has(status) ? AGAIN : 'Check that --mlflow is the address of a tracking server.'
}

/** One tracking server. */
export class Mlflow {
  /** The server's address, without a last slash. */
  readonly base: string
  readonly #auth: string | undefined

  constructor(address: string, env: NodeJS.ProcessEnv) {
    const url = URL.canParse(address) ? new URL(address) : undefined
    if (!url || !/^https?:$/.test(url.protocol))
      throw new UserError('--mlflow needs the http or https address of a server, such as http://localhost:5000.')
    if (url.username || url.password)
      throw new UserError(
        'Take the credentials out of --mlflow: set MLFLOW_TRACKING_USERNAME and MLFLOW_TRACKING_PASSWORD.',
      )
    this.base = url.origin + url.pathname.replace(/\/+$/, '')
    this.#auth = authorization(env)
  }

  /** Calls an endpoint that reads. */
  get<Reply>(endpoint: string, query: Record<string, string>): Promise<Reply> {
    return this.#send('GET', `mlflow/${endpoint}?${new URLSearchParams(query)}`, undefined, TRIES)
  }

  /** Calls an endpoint with JSON. One that would act twice if its answer was lost is tried `once`. */
  post<Reply>(endpoint: string, body: object, { once = false } = {}): Promise<Reply> {
    const json = new Blob([JSON.stringify(body)], { type: 'application/json' })
    return this.#send('POST', `mlflow/${endpoint}`, json, once ? 1 : TRIES)
  }

  /** Stores a file through the server's artifact proxy, in place of any at that path. */
  async upload(path: string, content: Blob): Promise<void> {
    await this.#send('PUT', `mlflow-artifacts/artifacts/${path}`, content, TRIES)
  }

  async #send<Reply>(method: string, path: string, body: Blob | undefined, tries: number): Promise<Reply> {
    const headers = this.#auth ? { authorization: this.#auth } : undefined
    for (let nth = 1; ; await sleep(250 * 2 ** nth++)) {
      let status: number
      let text: string
      try {
        const signal = AbortSignal.timeout(TIMEOUT_MS + Math.ceil((body?.size ?? 0) / SLOWEST_BYTES_A_MS))
        const response = await fetch(`${this.base}/api/2.0/${path}`, {
          method,
          headers,
          body,
          signal,
          redirect: 'manual',
        })
        ;[status, text] = [response.status, await response.text()]
      } catch (error) {
        if (nth < tries) continue
        const { cause = error } = error as Error
        const why = oneLine(messageOf(cause) || String((cause as NodeJS.ErrnoException).code))
        throw new UserError(`Cannot reach MLflow at ${this.base} (${why}). Check the address and the server. ${AGAIN}`)
      }
      const reply = tryParse(text)
      if (status === 200 && isObject(reply)) return reply as Reply
      if (PASSING.has(status) && nth < tries) continue
      const { error_code: code, message } = isObject(reply) ? reply : {}
      const said = typeof message === 'string' ? ` (${oneLine(asStored(message), 400)})` : ''
      throw new MlflowError(
        `${this.base} answered ${path.split('?')[0]} with HTTP ${status}${said}. ${adviceFor(status, code !== undefined)}`,
        code,
      )
    }
  }
}
