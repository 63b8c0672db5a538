import { unescape as decodePath } from 'node:querystring'
import { readHistory } from '../conversation.js'
import type { Dialect, RenderedReply } from '../dialect.js'
import { pieces, Verbatim } from '../encode.js'
import { eventFrame } from '../event-stream.js'

const SIGNATURE = 'c2NyaXB0ZWQ='
const EXCEPTIONS: Record<number, string> = {
  401: 'UnrecognizedClientException',
  403: 'AccessDeniedException',
  404: 'ResourceNotFoundException',
  408: 'ModelTimeoutException',
  424: 'ModelErrorException',
  429: 'ThrottlingException',
  503: 'ServiceUnavailableException',
}

const event = (type: string, payload: object) =>
  eventFrame({ ':event-type': type, ':content-type': 'application/json', ':message-type': 'event' }, payload)

/** Each content block: whole, and as deltas. Only a tool call has a start event. */
function blocks({ serial, reasoning, text, toolCalls }: RenderedReply) {
  const all: { whole: object; start?: object; deltas: object[] }[] = []
  if (reasoning) {
    const deltas = [...pieces(reasoning).map((piece) => ({ text: piece })), { signature: SIGNATURE }]
    all.push({
      whole: { reasoningContent: { reasoningText: { text: reasoning, signature: SIGNATURE } } },
      deltas: deltas.map((reasoningContent) => ({ reasoningContent })),
    })
  }
  if (text) all.push({ whole: { text }, deltas: pieces(text).map((piece) => ({ text: piece })) })
  for (const [at, call] of toolCalls.entries()) {
    const toolUse = { toolUseId: call.id ?? `tooluse_${at}_${serial}`, name: call.name }
    all.push({
      whole: { toolUse: { ...toolUse, input: new Verbatim(call.arguments || '{}') } },
      start: { toolUse },
      deltas: pieces(call.arguments).map((input) => ({ toolUse: { input } })),
    })
  }
  return all
}

const stop = (answer: RenderedReply) => ({
  stopReason: answer.stopReason ?? (answer.toolCalls.length ? 'tool_use' : 'end_turn'),
})

const metadata = ({ usage }: RenderedReply) => ({
  usage: usage
    ? {
        inputTokens: usage.input,
        outputTokens: usage.output,
        cacheReadInputTokens: usage.cacheRead,
        cacheWriteInputTokens: usage.cacheWrite,
        totalTokens: usage.input + usage.output + usage.cacheRead + usage.cacheWrite,
      }
    : undefined,
  metrics: { latencyMs: 0 },
})

/** Bedrock Converse. Its replies name no model. */
export const bedrock: Dialect = {
  protocol: 'bedrock-converse',
  path: /\/model\/.+\/converse(-stream)?$/,
  streamType: 'application/vnd.amazon.eventstream',
  read: (body, path) => ({
    model: decodePath(path.slice(path.indexOf('/model/') + '/model/'.length, path.lastIndexOf('/'))),
    streamed: path.endsWith('-stream'),
    messages: readHistory(body.messages, body.system),
  }),
  whole: (answer) => ({
    output: { message: { role: 'assistant', content: blocks(answer).map((block) => block.whole) } },
    ...stop(answer),
    ...metadata(answer),
  }),
  stream: (answer) => ({
    content: [
      event('messageStart', { role: 'assistant' }),
      ...blocks(answer).flatMap(({ start, deltas }, contentBlockIndex) => [
        ...(start ? [event('contentBlockStart', { contentBlockIndex, start })] : []),
        ...deltas.map((delta) => event('contentBlockDelta', { contentBlockIndex, delta })),
        event('contentBlockStop', { contentBlockIndex }),
      ]),
    ],
    ending: [event('messageStop', stop(answer)), event('metadata', metadata(answer))],
  }),
  streamError: (message) =>
    eventFrame(
      {
        ':exception-type': 'modelStreamErrorException',
        ':content-type': 'application/json',
        ':message-type': 'exception',
      },
      { message },
    ),
  error: (status, message) => ({
    body: { message },
    headers: {
      'x-amzn-errortype': EXCEPTIONS[status] ?? (status < 500 ? 'ValidationException' : 'InternalServerException'),
    },
  }),
}
