// Every request to a provider that is not a model call in a protocol that we decode.
import { bedrockInvoke } from '../bedrock/invoke.js'
import { LOCAL_MODEL } from '../billing.js'
import { asList, asString, asWord, type Fields } from '../fields.js'
import { geminiInteractions } from '../gemini/interactions.js'
import { openaiResponses } from '../openai-responses/protocol.js'
import type { Billing, DecodedRequest, Destination, Protocol, WireRequest } from '../protocol.js'
import { pathPart } from '../request-parts.js'
import { ENDPOINTS } from './endpoints.js'
import { decodeAuxiliaryReply } from './reply.js'

const BACKGROUND = /\/(responses|interactions)\/([^/:]+)(?:[/:]cancel)?$/
const MODEL_IN_PATH = /\/(?:models?|deployments)\/([^/]+?)(?::[a-zA-Z]+$|\/)/
/** Paths on which a provider's SDK reaches a model that runs the agent's whole loop. */
const HOSTED_AGENT =
  /\/(?:threads|sessions|agents|chatkit|realtime)\/|\/(?:sessions|complete|\w+-model)$|\/model\/.+\/invoke|:\w*[pP]redict$/

/** The AI SDK's clients for providers of only speech, images or video, which can hide no tool call. */
const MEDIA_SDK =
  /ai-sdk\/(?:assemblyai|black-forest-labs|deepgram|elevenlabs|fal|gladia|hume|lmnt|luma|prodia|replicate|revai)\//

/** The paths, on any host, of the requests that may be auxiliary calls. */
export const AUXILIARY_PATH = new RegExp(
  [BACKGROUND, HOSTED_AGENT, ...ENDPOINTS.map(({ path }) => path)].map(({ source }) => source).join('|'),
)

/** Whether the body of a POST to this path could show it to be an auxiliary call. */
export const mayFitByBody = (path: string): boolean => ENDPOINTS.some((one) => one.fits && one.path.test(path))

const protocolOf = (name: string, traits?: Partial<Protocol>): Protocol => ({
  name,
  auxiliary: true,
  decodeReply: (reply) => decodeAuxiliaryReply(name, reply),
  sentResults: () => [],
  ...traits,
})

function billingOf(name: string, url: URL, body: Fields): Billing {
  if (name === 'batches') return { unlisted: 'a batch is billed later, when it has run' }
  if (name === 'storage') return { unlisted: 'it is billed later, by the time that it takes' }
  if (/\/api\/embed(?:dings)?$/.test(url.pathname)) return { unlisted: LOCAL_MODEL }
  return name === 'speech' ? { units: { input_characters: [...asString(body.input ?? body.text)].length } } : {}
}

const FREE: Billing = { statedUsd: 0 }

function classify({ method, url }: WireRequest, body: Fields, to: Destination): [Protocol, Billing] | undefined {
  const path = url.pathname
  const [, kind, id = ''] = BACKGROUND.exec(path) ?? []
  const reads = method === 'GET' || path.endsWith('cancel')
  const isGoogle = path.includes('/v1beta') && to.header('x-goog-api-key') !== undefined
  if (kind && reads && (to.isProvider || isGoogle || id.startsWith('resp_'))) {
    const resumes = kind === 'responses' ? openaiResponses : geminiInteractions
    // An SDK may close a stream at its last event.
    const decodeReply: Protocol['decodeReply'] = (reply) => ({
      ...decodeAuxiliaryReply('background-result', reply),
      finished: resumes.decodeReply(reply).finished,
    })
    return [protocolOf('background-result', { resumes, decodeReply }), FREE]
  }
  const endpoint = ENDPOINTS.find((one) => one.path.test(path))
  const isCertain = endpoint?.certain === true || endpoint?.certain?.test(path) || bedrockInvoke.path.test(path)
  if (!(to.isProvider || isGoogle || isCertain || endpoint?.fits?.(body, path))) return undefined
  // Mistral's conversations, unlike OpenAI's, run a model.
  if (endpoint && !(endpoint.name === 'conversations' && 'inputs' in body)) {
    const { name, paid } = endpoint
    return [protocolOf(name), paid && method === 'POST' ? billingOf(name, url, body) : FREE]
  }
  // A GET can follow an agent that the provider runs.
  if (method !== 'POST' && !path.endsWith('/stream')) return [protocolOf('other'), FREE]
  if (MEDIA_SDK.test(to.header('user-agent') ?? ''))
    return [protocolOf('media'), { unlisted: 'its protocol is unknown' }]
  return [protocolOf('unknown', { opaque: true }), { unlisted: 'its protocol is unknown' }]
}

/** Decodes a request as an auxiliary call; undefined if it is not for a provider. `body` is its JSON or its form. */
export function recogniseAuxiliary(
  sent: WireRequest,
  body: Fields,
  to: Destination,
): { protocol: Protocol; request: DecodedRequest } | undefined {
  const [protocol, billing] = classify(sent, body, to) ?? []
  if (!protocol || !billing) return undefined
  const { model, ...settings } = body
  const isConversation = protocol.name === 'conversations'
  const request: DecodedRequest = {
    requested_model: asWord(model ?? to.header('ai-model-id')) ?? pathPart(sent.url, MODEL_IN_PATH),
    system: null,
    tools: null,
    messages: isConversation ? [...asList(body.items)] : [],
    // Replay must tell a GET of a file from its DELETE.
    settings: sent.method === 'POST' ? settings : { $method: sent.method, ...settings },
    temperature: null,
    max_tokens: null,
    seed: null,
    streamed: String(body.stream ?? sent.url.searchParams.get('stream')) === 'true',
    continues: null,
    conversation: isConversation ? pathPart(sent.url, /\/conversations\/([^/]+)/) : null,
    billing,
  }
  return { protocol, request }
}

/** The id of the background reply that a request asks for. */
export const backgroundId = (url: string): string | undefined => BACKGROUND.exec(URL.parse(url)?.pathname ?? '')?.[2]
