// What all protocols share: telling how a body is framed, errors, cut-offs and limits.
import { isObject } from '../../json/raw.js'
import { asText, oneLine } from '../../text/format.js'
import { asFields, asWord, type Fields } from '../fields.js'
import type { DecodedReply, Protocol } from '../protocol.js'
import { type OnEvent, readArray, readAws, readLines, readSse } from './events.js'
import { closeCutOff, parsePruned, prune, TOO_DEEP, tooDeepWarning } from './json.js'

/** Fills in one reply. `json` is always the exact text that the value was parsed from. */
export interface ReplyReader {
  /** Takes a body that was not streamed. Returns false if it lacks the protocol's shape. */
  body(value: Fields, json: string): boolean
  /** Takes one event of a stream. Returns whether it carried content. */
  event(value: Fields, json: string, name: string | undefined): boolean
  /** Takes the `[DONE]` that ends some streams. */
  done?(): void
  /** Called last, also after a cut or an error. */
  end?(): void
}

const MAX_WARNINGS = 5
/** Matches also when the stream is cut inside its first word. */
const LOOKS_LIKE_SSE = /^(?:(?:data|event|id|retry)?:|[a-z]{0,5}$)/

/** Makes a protocol's `decodeReply` from its reader. */
export function replyDecoder(createReader: (reply: DecodedReply) => ReplyReader): Protocol['decodeReply'] {
  return ({ status, contentType, body }) => {
    const reply = blankReply()
    const bytes = Buffer.from(body.buffer, body.byteOffset, body.byteLength)
    try {
      if (status >= 300) reply.error = httpError(status, bytes.toString().trim())
      else read(bytes, contentType ?? '', reply, createReader(reply))
    } catch (error) {
      // Such as a body longer than the longest string. The agent's call must go on.
      warn(reply, `The reply could not be decoded: ${String(error)}`)
    }
    for (const block of reply.blocks) if (block.type === 'text') reply.text += block.text
    if (reply.error !== null) reply.finished = true
    return reply
  }
}

/** Notes that something could not be decoded. A broken stream gives a few warnings, not one an event. */
export function warn(reply: DecodedReply, warning: string): void {
  if (reply.warnings.length < MAX_WARNINGS && !reply.warnings.includes(warning)) reply.warnings.push(warning)
}

/** A provider's error object as `kind: message`. */
export function errorText(error: unknown): string {
  const { type, status, code, message, Message, detail } = asFields(error)
  const text = asWord(message ?? Message ?? detail)
  if (text === null) return asText(error)
  const kind = asWord(code) ?? asWord(status) ?? (type === 'error' ? null : asWord(type)) ?? code
  return typeof kind === 'string' || typeof kind === 'number' ? `${kind}: ${text}` : text
}

function httpError(status: number, text: string): string {
  const parsed = parsePruned(prune(text))
  // Gemini's array streams put the error in an array too.
  const value = Array.isArray(parsed) ? parsed[0] : parsed
  const detail = isObject(value)
    ? errorText(isObject(value.error) || !value.message ? (value.error ?? value) : value)
    : text
  return detail === '' ? `HTTP ${status}` : `HTTP ${status}: ${detail}`
}

/** Snowflake fills unused fields with empty values, so an empty error is none. */
function errorIn({ error }: Fields): string | null {
  if (!error || (typeof error === 'object' && !Object.values(error).some(Boolean))) return null
  return errorText(error)
}

function read(bytes: Buffer, contentType: string, reply: DecodedReply, reader: ReplyReader): void {
  let wasPruned = false
  const parse = (json: string): unknown => {
    const pruned = prune(json)
    wasPruned ||= pruned !== json
    return parsePruned(pruned)
  }
  const onEvent: OnEvent = ({ data, name, end, open }) => {
    if (data.startsWith('[DONE]')) reader.done?.()
    else if (data !== '') {
      const value = parse(data)
      if (isObject(value)) {
        reply.error ??= errorIn(value) ?? (name === 'error' || value.type === 'error' ? errorText(value) : null)
        if (reader.event(value, data, name)) reply.first_content_at ??= end
      } else if (open) return false
      else if (name === 'error') reply.error ??= data
      else if (name !== 'ping') warn(reply, `An event in the reply is not a JSON object: ${oneLine(data)}`)
    }
    return reply.first_content_at !== null
  }

  // A frame starts with its length, whose first byte is one that no text starts with.
  if ((bytes[0] ?? 255) <= 1) {
    if (!readAws(bytes, onEvent)) warn(reply, 'The reply holds bytes that are not an event-stream frame.')
  } else {
    // As a stream, so that half a character at a cut is dropped. It is slower, so only where that can be.
    const cutInCharacter = (bytes.at(-1) ?? 0) > 127
    const text = cutInCharacter
      ? new TextDecoder('utf-8', { ignoreBOM: true }).decode(bytes, { stream: true })
      : bytes.toString()
    const trimmed = text.trimStart()
    if (trimmed[0] === '[') readArray(text, onEvent)
    else if (trimmed[0] === '{' && isLines(trimmed, contentType)) readLines(text, onEvent)
    else if (trimmed[0] === '{') readWhole(trimmed, parse, reply, reader)
    else if (LOOKS_LIKE_SSE.test(trimmed) || /^data:/m.test(trimmed)) readSse(text, onEvent)
    else warn(reply, `The reply is neither JSON nor an event stream: ${oneLine(trimmed)}`)
    if (reply.first_content_at !== null && text.length !== bytes.length) {
      reply.first_content_at = Math.min(bytes.length, Buffer.byteLength(text.slice(0, reply.first_content_at)))
    }
  }
  reader.end?.()
  // Tool arguments are cut from the exact text, so pruning them loses nothing.
  if (wasPruned && JSON.stringify([reply.blocks, reply.history]).includes(TOO_DEEP))
    warn(reply, tooDeepWarning('reply'))
}

function isLines(text: string, contentType: string): boolean {
  const newline = text.indexOf('\n')
  if (newline === -1 || !text.slice(0, newline).trimEnd().endsWith('}')) return false
  return contentType.includes('ndjson') || text.slice(newline).trimStart().startsWith('{')
}

function readWhole(text: string, parse: (json: string) => unknown, reply: DecodedReply, reader: ReplyReader): void {
  const whole = parse(text)
  const cut = whole === undefined ? closeCutOff(text) : undefined
  const value = cut ? parse(cut.kept + cut.closing) : whole
  if (!isObject(value)) {
    warn(reply, `The reply is not valid JSON: ${oneLine(text)}`)
    return
  }
  reply.error = errorIn(value)
  // The reader gets the text without its closing, so that cut arguments stay as they came.
  const known = reader.body(value, cut?.kept ?? text)
  if (cut) reply.finished = false
  else if (!known && reply.error === null) warn(reply, `The reply has an unknown shape: ${oneLine(text)}`)
}

/** A reply of which nothing is known yet. */
export function blankReply(): DecodedReply {
  return {
    response_id: null,
    model: null,
    blocks: [],
    text: '',
    stop_reason: null,
    input_tokens: null,
    output_tokens: null,
    cache_read_input_tokens: null,
    cache_write_input_tokens: null,
    billing: {},
    error: null,
    finished: false,
    pending: false,
    first_content_at: null,
    history: [],
    warnings: [],
  }
}
