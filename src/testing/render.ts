import type { Chunk, Dialect, RenderedReply } from './dialect.js'
import { json } from './encode.js'
import type { Delivery, RawReply, ScriptedRequest, StructuredReply } from './types.js'

/** An HTTP response, and how to pace and end it. */
export interface Rendered extends Delivery {
  status: number
  headers: Record<string, string>
  chunks: readonly Chunk[]
  /** Whether each chunk gets a write of its own even with no delay. */
  apart?: boolean
}

const JSON_TYPE = 'application/json'

/** The usual rule of thumb: four characters a token. */
const tokens = (characters: number) => Math.max(1, Math.ceil(characters / 4))

/** Fills in a reply's defaults. `promptLength` is the length of the history's text. */
export function answerOf(reply: StructuredReply, request: ScriptedRequest, promptLength: number): RenderedReply {
  const { text = '', reasoning = '', model = request.model, stopReason } = reply
  const toolCalls = (reply.toolCalls ?? []).map((call) => ({
    id: call.id,
    name: call.name,
    arguments: typeof call.arguments === 'string' ? call.arguments : JSON.stringify(call.arguments),
  }))
  const length = toolCalls.reduce(
    (sum, call) => sum + call.name.length + call.arguments.length,
    text.length + reasoning.length,
  )
  const {
    input = 0,
    output = 0,
    cacheRead = 0,
    cacheWrite = 0,
  } = reply.usage ?? { input: tokens(promptLength), output: tokens(length) }
  const usage = reply.usage === null ? null : { input, output, cacheRead, cacheWrite }
  return { serial: String(request.index), model, text, reasoning, toolCalls, stopReason, usage }
}

/** Adds a reply's own headers and pacing to a response. */
export function delivered(response: Rendered, reply: StructuredReply | RawReply): Rendered {
  const { delayMs, chunkDelayMs, cutOff, hang } = reply
  const own = Object.entries(reply.headers ?? {}).map(([name, value]) => [name.toLowerCase(), value])
  return {
    ...response,
    delayMs,
    chunkDelayMs,
    cutOff,
    hang,
    headers: { ...response.headers, ...Object.fromEntries(own) },
  }
}

/** An HTTP error in the provider's shape. */
export function renderError(dialect: Dialect | undefined, status: number, message: string): Rendered {
  const { body, headers } = dialect?.error(status, message) ?? { body: { error: { message } } }
  return { status, headers: { 'content-type': JSON_TYPE, ...headers }, chunks: [json(body)] }
}

/** Exact bytes. */
export function renderRaw(dialect: Dialect | undefined, reply: RawReply, request: ScriptedRequest): Rendered {
  const { status = 200, raw } = reply
  const type = reply.contentType ?? (dialect && request.streamed && status < 300 ? dialect.streamType : JSON_TYPE)
  return { status, headers: { 'content-type': type }, chunks: [raw].flat(), apart: Array.isArray(raw) }
}

/** A reply in the protocol of the request. */
export function render(
  dialect: Dialect,
  reply: StructuredReply,
  answer: RenderedReply,
  request: ScriptedRequest,
): Rendered {
  const status = reply.status ?? (reply.error === undefined ? 200 : 500)
  if (status >= 400 || reply.error !== undefined)
    return renderError(dialect, status, reply.error ?? `Scripted ${status} error`)
  const failure = reply.streamError === true ? 'Scripted stream error' : reply.streamError
  const unfinished = reply.cutOff || reply.hang
  if (!request.streamed) {
    if (failure) return renderError(dialect, 500, failure)
    const body = json(dialect.whole(answer))
    return { status, headers: { 'content-type': JSON_TYPE }, chunks: [unfinished ? body.slice(0, -1) : body] }
  }
  const { content, ending } = dialect.stream(answer, request)
  const tail = failure ? [dialect.streamError(failure, content.length)] : unfinished ? [] : ending
  return { status, headers: { 'content-type': dialect.streamType }, chunks: [...content, ...tail] }
}
