import { systemText } from '../../wire/messages.js'
import { readHistory } from '../conversation.js'
import type { Dialect, RenderedReply } from '../dialect.js'
import { namedEvent, pieces } from '../encode.js'
import { CREATED, openaiChat } from './openai-chat.js'

type NamedEvent = [type: string, fields: object]

/** One output item: whole, as a stream opens it, and the events between. */
interface ScriptedItem {
  whole: { id: string } & Record<string, unknown>
  start: object
  events: NamedEvent[]
}

function reasoningItem({ serial, reasoning: text }: RenderedReply): ScriptedItem {
  const part = { type: 'summary_text', text }
  const at = { summary_index: 0 }
  return {
    whole: { id: `rs_${serial}`, type: 'reasoning', summary: [part] },
    start: { summary: [] },
    events: [
      ['reasoning_summary_part.added', { ...at, part: { ...part, text: '' } }],
      ...pieces(text).map((delta): NamedEvent => ['reasoning_summary_text.delta', { ...at, delta }]),
      ['reasoning_summary_text.done', { ...at, text }],
      ['reasoning_summary_part.done', { ...at, part }],
    ],
  }
}

function messageItem({ serial, text }: RenderedReply): ScriptedItem {
  const part = { type: 'output_text', text, annotations: [], logprobs: [] }
  const at = { content_index: 0 }
  return {
    whole: { id: `msg_${serial}`, type: 'message', status: 'completed', role: 'assistant', content: [part] },
    start: { status: 'in_progress', content: [] },
    events: [
      ['content_part.added', { ...at, part: { ...part, text: '' } }],
      ...pieces(text).map((delta): NamedEvent => ['output_text.delta', { ...at, delta, logprobs: [] }]),
      ['output_text.done', { ...at, text, logprobs: [] }],
      ['content_part.done', { ...at, part }],
    ],
  }
}

function callItem({ id, name, arguments: text }: RenderedReply['toolCalls'][number], tail: string): ScriptedItem {
  return {
    whole: {
      id: `fc_${tail}`,
      type: 'function_call',
      status: 'completed',
      call_id: id ?? `call_${tail}`,
      name,
      arguments: text,
    },
    start: { status: 'in_progress', arguments: '' },
    events: [
      ...pieces(text).map((delta): NamedEvent => ['function_call_arguments.delta', { delta }]),
      ['function_call_arguments.done', { name, arguments: text }],
    ],
  }
}

const itemsOf = (answer: RenderedReply) => [
  ...(answer.reasoning ? [reasoningItem(answer)] : []),
  ...(answer.text || !answer.toolCalls.length ? [messageItem(answer)] : []),
  ...answer.toolCalls.map((call, at) => callItem(call, `${at}_${answer.serial}`)),
]

function response({ serial, model, stopReason = 'completed', usage }: RenderedReply, items: ScriptedItem[]) {
  const input = usage ? usage.input + usage.cacheRead + usage.cacheWrite : 0
  const completed = stopReason === 'completed'
  return {
    id: `resp_${serial}`,
    object: 'response',
    created_at: CREATED,
    status: completed ? 'completed' : 'incomplete',
    error: null,
    incomplete_details: completed ? null : { reason: stopReason },
    model,
    output: items.map((item) => item.whole),
    usage: usage
      ? {
          input_tokens: input,
          input_tokens_details: { cached_tokens: usage.cacheRead, cache_write_tokens: usage.cacheWrite || undefined },
          output_tokens: usage.output,
          output_tokens_details: { reasoning_tokens: 0 },
          total_tokens: input + usage.output,
        }
      : undefined,
  }
}

/** OpenAI Responses, with `previous_response_id`. */
export const openaiResponses: Dialect = {
  protocol: 'openai-responses',
  path: /\/responses$/,
  streamType: 'text/event-stream',
  read: (body) => ({
    model: body.model,
    streamed: body.stream === true,
    instructions: systemText(body.instructions),
    messages: readHistory([body.input ?? []].flat()),
    previous: body.previous_response_id,
    stored: body.store !== false,
  }),
  whole: (answer) => response(answer, itemsOf(answer)),
  stream(answer) {
    const items = itemsOf(answer)
    const last = response(answer, items)
    const first = { ...last, status: 'in_progress', incomplete_details: null, output: [], usage: null }
    let sequence = 0
    const event = (type: string, fields: object) =>
      namedEvent(`response.${type}`, { sequence_number: sequence++, ...fields })
    return {
      content: [
        event('created', { response: first }),
        event('in_progress', { response: first }),
        ...items.flatMap(({ whole, start, events }, output_index) => [
          event('output_item.added', { output_index, item: { ...whole, ...start } }),
          ...events.map(([type, fields]) => event(type, { item_id: whole.id, output_index, ...fields })),
          event('output_item.done', { output_index, item: whole }),
        ]),
      ],
      ending: [event(last.status, { response: last })],
    }
  },
  streamError(message, sequence_number) {
    // The documented event is flat; the live API nests the same fields under `error`. Clients read one or the other.
    const error = { type: 'server_error', code: 'server_error', message, param: null }
    return namedEvent('error', { sequence_number, code: error.code, message, param: null, error })
  },
  error: openaiChat.error,
}
