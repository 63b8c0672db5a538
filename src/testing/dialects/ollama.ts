import { readHistory } from '../conversation.js'
import type { Dialect, RenderedReply } from '../dialect.js'
import { jsonLine, pieces, Verbatim } from '../encode.js'

const calls = ({ toolCalls }: RenderedReply) =>
  toolCalls.map((call, index) => ({
    id: call.id,
    function: { index, name: call.name, arguments: new Verbatim(call.arguments || '{}') },
  }))

const partial = ({ model }: RenderedReply, message: object) => ({
  model,
  created_at: '2025-06-15T15:06:40Z',
  message: { role: 'assistant', content: '', ...message },
  done: false,
})

const last = (answer: RenderedReply, message: object) => ({
  ...partial(answer, message),
  done: true,
  done_reason: answer.stopReason ?? 'stop',
  prompt_eval_count: answer.usage ? answer.usage.input + answer.usage.cacheRead + answer.usage.cacheWrite : undefined,
  eval_count: answer.usage?.output,
})

/** Ollama's native chat, which streams unless told not to. */
export const ollama: Dialect = {
  protocol: 'ollama-chat',
  path: /\/api\/chat$/,
  streamType: 'application/x-ndjson',
  read: (body) => ({
    model: body.model,
    streamed: body.stream !== false,
    messages: readHistory(body.messages),
  }),
  whole: (answer) =>
    last(answer, {
      content: answer.text,
      thinking: answer.reasoning || undefined,
      tool_calls: answer.toolCalls.length ? calls(answer) : undefined,
    }),
  stream: (answer) => ({
    content: [
      ...pieces(answer.reasoning).map((thinking) => ({ thinking })),
      ...pieces(answer.text).map((content) => ({ content })),
      ...calls(answer).map((call) => ({ tool_calls: [call] })),
    ].map((message) => jsonLine(partial(answer, message))),
    ending: [jsonLine(last(answer, {}))],
  }),
  streamError: (error) => jsonLine({ error }),
  error: (_status, error) => ({ body: { error } }),
}
