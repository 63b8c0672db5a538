import { readHistory } from '../conversation.js'
import type { Dialect, RenderedReply } from '../dialect.js'
import { dataEvent, pieces } from '../encode.js'

/** A fixed time, so that one script always gives the same bytes. */
export const CREATED = 1_750_000_000

const ERROR_CODES: Record<number, string> = { 401: 'invalid_api_key', 429: 'rate_limit_exceeded' }

const finishReason = (answer: RenderedReply) => answer.stopReason ?? (answer.toolCalls.length ? 'tool_calls' : 'stop')

const calls = ({ serial, toolCalls }: RenderedReply) =>
  toolCalls.map((call, at) => ({
    id: call.id ?? `call_${at}_${serial}`,
    type: 'function',
    function: { name: call.name, arguments: call.arguments },
  }))

function usageOf({ usage }: RenderedReply) {
  if (!usage) return undefined
  const prompt = usage.input + usage.cacheRead + usage.cacheWrite
  return {
    prompt_tokens: prompt,
    completion_tokens: usage.output,
    total_tokens: prompt + usage.output,
    prompt_tokens_details: { cached_tokens: usage.cacheRead, cache_write_tokens: usage.cacheWrite || undefined },
  }
}

/** OpenAI Chat Completions. Reasoning goes in `reasoning_content`, as compatible servers send it. */
export const openaiChat: Dialect = {
  protocol: 'openai-chat',
  path: /\/chat\/completions$/,
  streamType: 'text/event-stream',
  read: (body) => ({
    model: body.model,
    streamed: body.stream === true,
    messages: readHistory(body.messages),
  }),
  whole(answer) {
    const hasCalls = answer.toolCalls.length > 0
    const message = {
      role: 'assistant',
      content: answer.text || (hasCalls ? null : ''),
      refusal: null,
      reasoning_content: answer.reasoning || undefined,
      tool_calls: hasCalls ? calls(answer) : undefined,
    }
    return {
      id: `chatcmpl-${answer.serial}`,
      object: 'chat.completion',
      created: CREATED,
      model: answer.model,
      choices: [{ index: 0, message, logprobs: null, finish_reason: finishReason(answer) }],
      usage: usageOf(answer),
    }
  },
  stream(answer, request) {
    const head = {
      id: `chatcmpl-${answer.serial}`,
      object: 'chat.completion.chunk',
      created: CREATED,
      model: answer.model,
    }
    const chunk = (delta: object, finish_reason: string | null = null) =>
      dataEvent({ ...head, choices: [{ index: 0, delta, logprobs: null, finish_reason }] })
    // Like OpenAI, a stream carries usage only when the request asks for it.
    const usage = request.body.stream_options?.include_usage ? usageOf(answer) : undefined
    return {
      content: [
        chunk({ role: 'assistant', content: '', refusal: null }),
        ...pieces(answer.reasoning).map((reasoning_content) => chunk({ reasoning_content })),
        ...pieces(answer.text).map((content) => chunk({ content })),
        ...calls(answer).flatMap((call, index) => [
          chunk({ tool_calls: [{ index, ...call, function: { ...call.function, arguments: '' } }] }),
          ...pieces(call.function.arguments).map((piece) =>
            chunk({ tool_calls: [{ index, function: { arguments: piece } }] }),
          ),
        ]),
      ],
      ending: [
        chunk({}, finishReason(answer)),
        ...(usage ? [dataEvent({ ...head, choices: [], usage })] : []),
        'data: [DONE]\n\n',
      ],
    }
  },
  streamError: (message) => dataEvent(openaiChat.error(500, message).body),
  error(status, message) {
    const type = status < 500 ? 'invalid_request_error' : 'server_error'
    return { body: { error: { message, type, param: null, code: ERROR_CODES[status] ?? null } } }
  },
}
