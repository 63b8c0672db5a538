import { isObject } from '../json/raw.js'
import { anthropicMessages } from './anthropic/protocol.js'
import { bedrockConverse } from './bedrock/protocol.js'
import { parsePruned, prune, tooDeepWarning } from './body/json.js'
import { gemini } from './gemini/protocol.js'
import { ollamaChat } from './ollama/protocol.js'
import { openaiChat } from './openai-chat/protocol.js'
import { openaiResponses } from './openai-responses/protocol.js'
import type { DecodedRequest, Protocol } from './protocol.js'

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

/** Whether a POST to this path is worth reading the body of. */
export function mayBeModelCall(pathname: string): boolean {
  return PROTOCOLS.some((protocol) => protocol.matchesPath(pathname))
}

/** Decodes a POST as a model call, by its path and shape on any host; undefined if it is none. */
export function recognise(url: URL, bodyText: string): { protocol: Protocol; request: DecodedRequest } | undefined {
  const protocol = PROTOCOLS.find((candidate) => candidate.matchesPath(url.pathname))
  if (!protocol) return undefined
  const pruned = prune(bodyText)
  const body = parsePruned(pruned)
  const request = isObject(body) ? protocol.decodeRequest(url, body) : undefined
  if (!request) return undefined
  if (pruned !== bodyText) request.warnings = [tooDeepWarning('request')]
  return { protocol, request }
}
