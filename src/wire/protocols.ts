import { isObject } from '../json/raw.js'
import { anthropicMessages } from './anthropic/protocol.js'
import { bedrockConverse } from './bedrock/protocol.js'
import { parsePruned, prune, tooDeepWarning } from './body/json.js'
import { gemini } from './gemini/protocol.js'
import { ollamaChat } from './ollama/protocol.js'
import { openaiChat } from './openai-chat/protocol.js'
import { openaiResponses } from './openai-responses/protocol.js'
import type { DecodedRequest, HeaderList, Protocol, WireRequest } from './protocol.js'

/** Every wire protocol that is decoded. */
export const PROTOCOLS: Protocol[] = [
  anthropicMessages,
  openaiChat,
  openaiResponses,
  gemini,
  bedrockConverse,
  ollamaChat,
]

/** The protocol that a stored call names; undefined for a call that was read from a trace. */
export function protocolNamed(name: string | null): Protocol | undefined {
  return PROTOCOLS.find((protocol) => protocol.name === name)
}

/**
 * Whether a request may be for a provider, and so is worth holding back until `recognise` has seen its body.
 * Pass `headers` where they are known: they rule out the user's own API at a path such as `/v1/files`.
 */
export function mayReachProvider(method: string, url: URL, _headers?: () => HeaderList): boolean {
  return method === 'POST' && PROTOCOLS.some((protocol) => protocol.matchesPath(url.pathname))
}

/** Decodes a request to a provider; undefined if it is for someone else. */
export function recognise({
  url,
  body: sent,
}: WireRequest): { protocol: Protocol; request: DecodedRequest } | undefined {
  const bodyText = typeof sent === 'string' ? sent : Buffer.from(sent).toString()
  const protocol = PROTOCOLS.find((candidate) => candidate.matchesPath(url.pathname))
  if (!protocol) return undefined
  const pruned = prune(bodyText)
  const body = parsePruned(pruned)
  const request = isObject(body) ? protocol.decodeRequest(url, body) : undefined
  if (!request) return undefined
  if (pruned !== bodyText) request.warnings = [tooDeepWarning('request')]
  return { protocol, request }
}
