import { asFields, asList } from '../../wire/fields.js'
import { readHistory } from '../conversation.js'
import type { Dialect, RenderedReply } from '../dialect.js'
import { dataEvent, pieces, Verbatim } from '../encode.js'

const STATUSES: Record<number, string> = {
  401: 'UNAUTHENTICATED',
  403: 'PERMISSION_DENIED',
  404: 'NOT_FOUND',
  429: 'RESOURCE_EXHAUSTED',
  503: 'UNAVAILABLE',
  504: 'DEADLINE_EXCEEDED',
}

// Gemini gives a call no id unless the script does, and never splits one across chunks.
const partsOf = (answer: RenderedReply, split: (text: string) => string[]) => [
  ...split(answer.reasoning).map((text) => ({ text, thought: true })),
  ...split(answer.text).map((text) => ({ text })),
  ...answer.toolCalls.map((call) => ({
    functionCall: { id: call.id, name: call.name, args: new Verbatim(call.arguments || '{}') },
  })),
]

function response({ serial, model, stopReason = 'STOP', usage }: RenderedReply, parts: object[], isLast: boolean) {
  const prompt = usage ? usage.input + usage.cacheRead + usage.cacheWrite : 0
  return {
    candidates: [{ content: { role: 'model', parts }, finishReason: isLast ? stopReason : undefined, index: 0 }],
    usageMetadata:
      usage && isLast
        ? {
            promptTokenCount: prompt,
            cachedContentTokenCount: usage.cacheRead || undefined,
            candidatesTokenCount: usage.output,
            totalTokenCount: prompt + usage.output,
          }
        : undefined,
    modelVersion: model,
    responseId: serial,
  }
}

/** Gemini `generateContent`, on the Gemini API's paths and on Vertex's. */
export const gemini: Dialect = {
  protocol: 'gemini',
  path: /:(generateContent|streamGenerateContent)$/,
  streamType: 'text/event-stream',
  read: (body, path) => ({
    model: path.slice(path.lastIndexOf('/') + 1, path.lastIndexOf(':')),
    streamed: path.endsWith(':streamGenerateContent'),
    // A content with no role is the user's.
    messages: readHistory(
      asList(body.contents).map((content) => ({ role: 'user', ...asFields(content) })),
      body.systemInstruction ?? body.system_instruction,
    ),
  }),
  whole: (answer) =>
    response(
      answer,
      partsOf(answer, (text) => (text ? [text] : [])),
      true,
    ),
  stream: (answer) => ({
    content: partsOf(answer, pieces).map((part) => dataEvent(response(answer, [part], false))),
    ending: [dataEvent(response(answer, [{ text: '' }], true))],
  }),
  streamError: (message) => dataEvent(gemini.error(503, message).body),
  error: (code, message) => ({
    body: { error: { code, message, status: STATUSES[code] ?? (code < 500 ? 'INVALID_ARGUMENT' : 'INTERNAL') } },
  }),
}
