import type { IncomingHttpHeaders } from 'node:http'
import { UserError } from '../errors/user-error.js'
import { checkOptions } from '../options/check.js'
import { ANYTHING, FLAG, type Rules } from '../options/rules.js'
import { type EitherHttpHandler, listen } from './listen.js'
import { responder } from './responder.js'
import { send } from './send.js'
import type { Script, ScriptedProvider, ScriptedProviderOptions, ScriptedRequest } from './types.js'

const RULES: Rules = { port: ANYTHING, keepRequests: FLAG, keepAlive: FLAG }
const KEY = 'scripted-provider-key'

const envOf = (url: string) => ({
  ANTHROPIC_BASE_URL: url,
  ANTHROPIC_API_KEY: KEY,
  OPENAI_BASE_URL: `${url}/v1`,
  OPENAI_API_KEY: KEY,
  OPENAI_AGENTS_DISABLE_TRACING: '1',
  GOOGLE_GEMINI_BASE_URL: url,
  GEMINI_API_KEY: KEY,
  AWS_ENDPOINT_URL_BEDROCK_RUNTIME: url,
  AWS_REGION: 'us-east-1',
  AWS_ACCESS_KEY_ID: KEY,
  AWS_SECRET_ACCESS_KEY: KEY,
  OLLAMA_HOST: url,
})

/** Leaves out HTTP/2's pseudo-headers, so that both versions look alike. */
const plainHeaders = (headers: IncomingHttpHeaders) =>
  Object.fromEntries(
    Object.entries(headers).flatMap(([name, value]) => (name.startsWith(':') ? [] : [[name, String(value)]])),
  )

/** Starts an HTTP server on 127.0.0.1 that answers real model SDKs from a script. */
export async function scriptedProvider(
  script: Script,
  options: ScriptedProviderOptions = {},
): Promise<ScriptedProvider> {
  if (typeof script !== 'function' && !Array.isArray(script)) {
    throw new UserError('scriptedProvider takes an array of replies, or a function that returns one.')
  }
  checkOptions('scriptedProvider', options, RULES)
  const { port = 0, keepRequests = true, keepAlive = false } = options
  const requests: ScriptedRequest[] = []
  const respond = responder(script)

  const handle: EitherHttpHandler = (incoming, out) => {
    const parts: Buffer[] = []
    const answer = async () => {
      const { request, response } = respond(
        incoming.url ?? '/',
        plainHeaders(incoming.headers),
        Buffer.concat(parts).toString(),
      )
      if (keepRequests) requests.push(request)
      await send(out, request, response)
    }
    incoming.on('data', (part: Buffer) => parts.push(part))
    incoming.on('end', () => answer().catch((error) => out.destroy(error)))
  }

  const { url, close } = await listen(handle, port, keepAlive).catch((error: Error) => {
    throw new UserError(
      `The scripted provider cannot listen on port ${port}: ${error.message}. Leave out "port" to get a free one.`,
    )
  })
  return { url, requests, env: envOf(url), close, [Symbol.asyncDispose]: close }
}
