import { isObject } from '../../json/raw.js'
import { LOCAL_MODEL } from '../billing.js'
import { type ReplyReader, replyDecoder } from '../body/decode.js'
import { rawElements } from '../body/json.js'
import { asFields, asList, asNumber, asString, asWord, type Fields } from '../fields.js'
import type { DecodedReply, DecodedRequest, ModelProtocol } from '../protocol.js'
import { appendText, setTokens } from '../reply-parts.js'
import { resultFinder, systemAmong, userMessage, usualSettings } from '../request-parts.js'

/** Ollama's native chat. */
export const ollamaChat: ModelProtocol = {
  name: 'ollama-chat',
  path: /\/api\/chat$/,

  decodeRequest(_url, body) {
    const { model, messages, tools = null, ...settings } = body
    // Without messages Ollama only loads the model. Messages with `parts` go to a web app's own chat route.
    if (typeof model !== 'string' || !Array.isArray(messages) || messages.length === 0) return undefined
    if (asFields(messages[0]).parts) return undefined
    return { ...readOptions(body), system: systemAmong(messages), tools, messages, settings }
  },

  decodeReply: replyDecoder(readOllamaReply),

  sentResults: resultFinder(({ role, tool_call_id, tool_name, name, content = null }) =>
    role === 'tool'
      ? [{ call_id: asWord(tool_call_id), name: asWord(tool_name ?? name), content, is_error: false }]
      : [],
  ),
}

const GENERATE_FIELDS =
  /^(?:model|prompt|suffix|images|system|template|context|format|options|stream|raw|think|keep_alive|(?:top_)?logprobs|width|height|steps)$/

/** Ollama's native completion of one prompt. */
export const ollamaGenerate: ModelProtocol = {
  name: 'ollama-generate',
  path: /\/api\/generate$/,

  decodeRequest(_url, body, to) {
    const { model, prompt, images, system = null, ...settings } = body
    // Many web apps have an /api/generate of their own, with fields of their own.
    const fits = to.isProvider || Object.keys(body).every((key) => GENERATE_FIELDS.test(key))
    if (!fits || typeof model !== 'string' || !asWord(prompt)) return undefined
    const messages = [images ? { ...userMessage(prompt), images } : userMessage(prompt)]
    return { ...readOptions(body), system, tools: null, messages, settings }
  },

  decodeReply: replyDecoder(readOllamaReply),
  sentResults: () => [],
}

function readOptions(body: Fields): Omit<DecodedRequest, 'system' | 'tools' | 'messages' | 'settings'> {
  const options = asFields(body.options)
  const limit = asNumber(options.num_predict)
  return {
    requested_model: asWord(body.model),
    ...usualSettings(body, options),
    // A negative limit means none.
    max_tokens: limit !== null && limit >= 0 ? limit : null,
    streamed: body.stream !== false,
    billing: { unlisted: LOCAL_MODEL },
  }
}

/** A streamed line has the shape of a whole reply, and a tool call is never split over lines. */
function readOllamaReply(reply: DecodedReply): ReplyReader {
  function read(chunk: Fields, json: string): boolean {
    const message = asFields(
      chunk.message ?? { content: chunk.response, thinking: chunk.thinking, tool_calls: chunk.tool_calls },
    )
    reply.model ??= asWord(chunk.model)
    reply.stop_reason = asWord(chunk.done_reason) ?? reply.stop_reason
    reply.finished ||= chunk.done === true
    setTokens(reply, { input: chunk.prompt_eval_count, output: chunk.eval_count })
    const hasReasoning = appendText(reply.blocks, 'reasoning', message.thinking)
    const hasText = appendText(reply.blocks, 'text', message.content)
    const calls = asList(message.tool_calls).map(asFields)
    const raw = rawElements(json, chunk.message ? ['message', 'tool_calls'] : ['tool_calls'])
    calls.forEach((call, index) => {
      const fn = asFields(call.function)
      const text = typeof fn.arguments === 'string' ? fn.arguments : raw(index, 'function', 'arguments')
      reply.blocks.push({ type: 'tool_call', call_id: asWord(call.id), name: asString(fn.name), arguments_raw: text })
    })
    return hasReasoning || hasText || calls.length > 0
  }

  return {
    body(chunk, json) {
      read(chunk, json)
      return isObject(chunk.message) || typeof chunk.response === 'string'
    },
    event: read,
  }
}
