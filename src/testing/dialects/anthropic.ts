import { isObject } from '../../json/raw.js'
import { readHistory } from '../conversation.js'
import type { Dialect, RenderedReply } from '../dialect.js'
import { namedEvent, pieces, Verbatim } from '../encode.js'

const SIGNATURE = 'c2NyaXB0ZWQ='
const ERROR_TYPES: Record<number, string> = {
  401: 'authentication_error',
  402: 'billing_error',
  403: 'permission_error',
  404: 'not_found_error',
  413: 'request_too_large',
  429: 'rate_limit_error',
  504: 'timeout_error',
  529: 'overloaded_error',
}

/** Each content block: whole, as a stream opens it, and as deltas. */
function blocks({ serial, reasoning, text, toolCalls }: RenderedReply) {
  const all: { whole: object; start: object; deltas: object[] }[] = []
  if (reasoning) {
    const deltas = pieces(reasoning).map((thinking) => ({ type: 'thinking_delta', thinking }))
    all.push({
      whole: { type: 'thinking', thinking: reasoning, signature: SIGNATURE },
      start: { type: 'thinking', thinking: '', signature: '' },
      deltas: [...deltas, { type: 'signature_delta', signature: SIGNATURE }],
    })
  }
  if (text) {
    const deltas = pieces(text).map((piece) => ({ type: 'text_delta', text: piece }))
    all.push({ whole: { type: 'text', text }, start: { type: 'text', text: '' }, deltas })
  }
  for (const [at, call] of toolCalls.entries()) {
    const start = { type: 'tool_use', id: call.id ?? `toolu_${at}_${serial}`, name: call.name, input: {} }
    const deltas = pieces(call.arguments).map((partial_json) => ({ type: 'input_json_delta', partial_json }))
    all.push({ whole: { ...start, input: new Verbatim(call.arguments || '{}') }, start, deltas })
  }
  return all
}

function envelope({ serial, model, stopReason, toolCalls, usage }: RenderedReply) {
  return {
    id: `msg_${serial}`,
    type: 'message',
    role: 'assistant',
    model,
    stop_reason: stopReason ?? (toolCalls.length ? 'tool_use' : 'end_turn'),
    stop_sequence: null,
    // The SDK reads into `usage` unchecked, so "no usage" is an empty object.
    usage: {
      input_tokens: usage?.input,
      cache_creation_input_tokens: usage?.cacheWrite,
      cache_read_input_tokens: usage?.cacheRead,
      output_tokens: usage?.output,
    },
  }
}

/** Anthropic Messages, with server-side threads. */
export const anthropic: Dialect = {
  protocol: 'anthropic-messages',
  path: /\/messages$/,
  streamType: 'text/event-stream',
  read: (body) => ({
    model: body.model,
    streamed: body.stream === true,
    messages: readHistory(body.messages, body.system),
    previous: isObject(body.thread) ? body.thread.previous_message_id : undefined,
    stored: isObject(body.thread),
  }),
  whole: (answer) => ({ ...envelope(answer), content: blocks(answer).map((block) => block.whole) }),
  stream(answer) {
    const message = envelope(answer)
    const usage = { ...message.usage, output_tokens: answer.usage ? Math.min(1, answer.usage.output) : undefined }
    return {
      content: [
        namedEvent('message_start', { message: { ...message, content: [], stop_reason: null, usage } }),
        ...blocks(answer).flatMap(({ start, deltas }, index) => [
          namedEvent('content_block_start', { index, content_block: start }),
          ...deltas.map((delta) => namedEvent('content_block_delta', { index, delta })),
          namedEvent('content_block_stop', { index }),
        ]),
      ],
      ending: [
        namedEvent('message_delta', {
          delta: { stop_reason: message.stop_reason, stop_sequence: null },
          usage: { output_tokens: answer.usage?.output },
        }),
        namedEvent('message_stop'),
      ],
    }
  },
  streamError: (message) => namedEvent('error', { error: { type: 'overloaded_error', message } }),
  error(status, message) {
    const type = ERROR_TYPES[status] ?? (status < 500 ? 'invalid_request_error' : 'api_error')
    return { body: { type: 'error', error: { type, message } } }
  },
}
