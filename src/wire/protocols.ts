import { isObject } from '../json/raw.js'
import { aiGateway } from './ai-gateway/protocol.js'
import { anthropicMessages } from './anthropic/protocol.js'
import { AUXILIARY_PATH, mayFitByBody, recogniseAuxiliary } from './auxiliary/protocol.js'
import { bedrockInvoke } from './bedrock/invoke.js'
import { bedrockConverse } from './bedrock/protocol.js'
import { parsePruned, prune, tooDeepWarning } from './body/json.js'
import { digest, formFields } from './body/multipart.js'
import { cohereChat, cohereChatV1 } from './cohere/protocol.js'
import { destinationOf, isForProvider, isProviderUrl } from './destination.js'
import { geminiInteractions } from './gemini/interactions.js'
import { gemini } from './gemini/protocol.js'
import { ollamaChat, ollamaGenerate } from './ollama/protocol.js'
import { openaiCompletions } from './openai-chat/completions.js'
import { openaiChat } from './openai-chat/protocol.js'
import { openaiCompaction, openaiResponses } from './openai-responses/protocol.js'
import type { DecodedRequest, HeaderList, ModelProtocol, Protocol, WireRequest } from './protocol.js'

/** Every protocol of a model call that is decoded. The first that fits a request takes it. */
export const PROTOCOLS: ModelProtocol[] = [
  anthropicMessages,
  openaiChat,
  openaiResponses,
  gemini,
  bedrockConverse,
  ollamaChat,
  aiGateway,
  geminiInteractions,
  cohereChat,
  cohereChatV1,
  openaiCompletions,
  openaiCompaction,
  ollamaGenerate,
  bedrockInvoke,
]

/** Many servers answer at a path with or without a slash at its end. */
function withoutLastSlash(url: URL): URL {
  if (!url.pathname.endsWith('/')) return url
  return Object.assign(new URL(url), { pathname: url.pathname.slice(0, -1) })
}

/**
 * Whether a request may be for a provider, and so is worth holding back until `recognise` has seen its body.
 * Pass `headers` where they are known: they rule out most requests to the user's own API at a path such as `/files`.
 */
export function mayReachProvider(method: string, url: URL, headers?: () => HeaderList): boolean {
  const path = withoutLastSlash(url).pathname
  if (method === 'POST' && PROTOCOLS.some((protocol) => protocol.path.test(path))) return true
  if (isProviderUrl(url)) return true
  if (!AUXILIARY_PATH.test(path)) return !!headers && isForProvider(headers())
  if (!headers || (method === 'POST' && mayFitByBody(path))) return true
  return recognise({ method, url, headers: headers(), body: '' }) !== undefined
}

/**
 * Whether a request is an SDK's own business: its traces, its usage statistics or a test of the connection. They
 * cost nothing and differ on every run, so they are refused in replay without being recorded.
 */
export const isTelemetry = ({ method, url }: WireRequest): boolean =>
  method === 'HEAD' ||
  method === 'OPTIONS' ||
  /\/(?:v1\/traces\/ingest|api\/(?:event_logging\/.*|hello))$/.test(url.pathname)

/** Decodes a request to a provider; undefined if it is for someone else. */
export function recognise(sent: WireRequest): { protocol: Protocol; request: DecodedRequest } | undefined {
  const { method, body: given } = sent
  const url = withoutLastSlash(sent.url)
  const bytes = (): Buffer =>
    typeof given === 'string' ? Buffer.from(given) : Buffer.from(given.buffer, given.byteOffset, given.byteLength)
  // Some servers take a body that starts with a byte order mark.
  const isJson = typeof given === 'string' || /^\s*\{/.test(bytes().toString('utf8', 0, 64))
  const text = isJson ? (typeof given === 'string' ? given : bytes().toString()).trimStart() : ''
  const pruned = prune(text)
  const json = text === '' ? undefined : parsePruned(pruned)
  const to = destinationOf(url, sent.headers)
  let found: ReturnType<typeof recognise>
  for (const protocol of PROTOCOLS) {
    if (found || method !== 'POST' || !isObject(json)) break
    const request = protocol.path.test(url.pathname) ? protocol.decodeRequest(url, json, to) : undefined
    if (request) found = { protocol, request }
  }
  if (!found) {
    const body = isObject(json) ? json : given.length === 0 ? {} : (formFields(bytes()) ?? { $body: digest(bytes()) })
    found = recogniseAuxiliary({ ...sent, url }, body, to)
  }
  if (found && isObject(json) && pruned !== text) found.request.warnings = [tooDeepWarning('request')]
  return found
}
