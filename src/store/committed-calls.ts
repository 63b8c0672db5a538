// A model call in a committed file: laid out for a reviewer, and read back as the request and the bytes that it was.
import { isUtf8 } from 'node:buffer'
import { isObject, tryParse } from '../json/raw.js'
import { blankLlmCall } from '../record/blank.js'
import type { LlmCall } from '../record/schema.js'
import { oneLine } from '../text/format.js'
import type { StoredReply } from './replies.js'

/** A request, with only what differs from the one before it in its list. */
interface RequestChanges extends Partial<Pick<LlmCall, 'system' | 'tools' | 'settings'>> {
  endpoint?: string | null
  model?: string | null
  /** How many messages it shares with the one before. `messages` are those that follow. */
  earlier_messages?: number
  messages: unknown[] | null
}

/** A reply's body is one of `json`, `lines` and `base64`. */
interface CommittedReply extends Pick<StoredReply, 'status' | 'content_type' | 'headers'> {
  json?: unknown
  /** How the provider laid `json` out, where it used any white space. */
  indent?: number
  ends_line?: true
  lines?: string[]
  base64?: string
}

/** A model call as it is in a committed file. */
export interface CommittedCall
  extends Pick<LlmCall, 'cost_usd' | 'unpriced' | 'extra_usage' | 'duration_ms' | 'time_to_first_token_ms'> {
  request: RequestChanges
  /** For a reviewer, where the body is a stream. Replay does not read it. */
  summary?: string[]
  reply: CommittedReply
}

/** A model call and the reply that it got. */
export interface AnsweredCall {
  call: LlmCall
  reply: Pick<StoredReply, 'status' | 'content_type' | 'headers' | 'body'>
  summary?: string[]
}

const textOf = ({ json, indent, ends_line }: CommittedReply): string =>
  JSON.stringify(json, null, indent) + (ends_line ? '\n' : '')

function writeBody({ status, content_type, headers, body }: AnsweredCall['reply']): CommittedReply {
  const head = { status, content_type, ...(headers && { headers }) }
  if (!isUtf8(body)) return { ...head, base64: body.toString('base64') }
  const text = body.toString()
  const [json, indent] = [tryParse(text), /^[[{]\n( +)/.exec(text)?.[1]?.length]
  const laidOut = { ...head, ...(indent && { indent }), ...(text.endsWith('\n') && { ends_line: true as const }), json }
  // A tool call's exact arguments are cut from these bytes, so only a layout that gives them back will do.
  return json !== undefined && textOf(laidOut) === text ? laidOut : { ...head, lines: text.split('\n') }
}

function readBody(reply: CommittedReply): Buffer {
  if (reply.base64 !== undefined) return Buffer.from(reply.base64, 'base64')
  return Buffer.from(reply.lines ? reply.lines.join('\n') : textOf(reply))
}

function summaryOf({ response_blocks }: LlmCall): string[] {
  return response_blocks.flatMap((block) => {
    if (block.type === 'tool_call') return `${block.name} ${oneLine(block.arguments_raw, 2000)}`
    return block.type === 'text' ? block.text.split('\n') : []
  })
}

/** To a tenth of a second, which is all that a budget needs. Finer times would differ in every recording. */
const coarse = (ms: number | null): number | null => ms && Math.floor(ms / 100) * 100

function partsOf({ url, requested_model, settings, system, tools }: LlmCall): Omit<RequestChanges, 'messages'> {
  const parsed = URL.parse(url ?? '')
  return { endpoint: parsed && parsed.pathname + parsed.search, model: requested_model, settings, system, tools }
}

const isSame = (a: unknown, b: unknown): boolean => a === b || JSON.stringify(a) === JSON.stringify(b)

/** The calls of one list, as they are written. */
export function writeCalls(calls: readonly AnsweredCall[]): CommittedCall[] {
  return calls.map(({ call, reply, summary = summaryOf(call) }, at) => {
    const before = calls[at - 1]?.call ?? blankLlmCall()
    const old: Record<string, unknown> = partsOf(before)
    const changed = Object.entries(partsOf(call)).filter(([key, value]) => !isSame(value, old[key]))
    const [sent, earlier] = [call.request_messages, before.request_messages ?? []]
    let shared = 0
    while (sent && shared < Math.min(sent.length, earlier.length) && isSame(sent[shared], earlier[shared])) shared++
    const body = writeBody(reply)
    const { cost_usd, unpriced, extra_usage } = call
    return {
      request: {
        ...Object.fromEntries(changed),
        ...(shared > 0 && { earlier_messages: shared }),
        messages: sent?.slice(shared) ?? null,
      },
      ...(!('json' in body) && { summary }),
      reply: body,
      cost_usd,
      ...(unpriced && { unpriced }),
      ...(extra_usage && { extra_usage }),
      duration_ms: coarse(call.duration_ms),
      time_to_first_token_ms: coarse(call.time_to_first_token_ms),
    }
  })
}

/** The calls that `writeCalls` was given, as far as replay needs them. */
export function readCalls(calls: readonly CommittedCall[]): AnsweredCall[] {
  let [parts, history]: [Omit<RequestChanges, 'messages'>, unknown[]] = [{}, []]
  return calls.map(({ request: { earlier_messages = 0, messages, ...changed }, reply, summary, ...figures }) => {
    parts = { ...parts, ...changed }
    history = [...history.slice(0, earlier_messages), ...(messages ?? [])]
    const call = blankLlmCall({
      ...figures,
      // The host is not compared, and a test's port would differ in every recording.
      url: parts.endpoint ? `http://recorded${parts.endpoint}` : null,
      requested_model: parts.model ?? null,
      settings: parts.settings ?? null,
      system: parts.system ?? null,
      tools: parts.tools ?? null,
      request_messages: messages && history,
    })
    const { status, content_type, headers } = reply
    return { call, summary, reply: { status, content_type, headers, body: readBody(reply) } }
  })
}

/** Whether a stored value has the shape of a committed model call. */
export function isCommittedCall(value: unknown): boolean {
  if (!isObject(value) || !isObject(value.request) || !isObject(value.reply)) return false
  const { request, reply, cost_usd, duration_ms, time_to_first_token_ms } = value
  return (
    (request.messages === null || Array.isArray(request.messages)) &&
    Number.isInteger(reply.status) &&
    (reply.content_type === null || typeof reply.content_type === 'string') &&
    ('json' in reply || Array.isArray(reply.lines) || typeof reply.base64 === 'string') &&
    [cost_usd, duration_ms, time_to_first_token_ms].every((figure) => figure === null || typeof figure === 'number')
  )
}
