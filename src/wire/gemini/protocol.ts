import { isObject } from '../../json/raw.js'
import { replyDecoder } from '../body/decode.js'
import { asFields, asNumber, asWord, oneOrMany } from '../fields.js'
import type { ModelProtocol } from '../protocol.js'
import { pathPart, resultFinder, usualSettings } from '../request-parts.js'
import { readGeminiReply } from './reply.js'

const PATH = /\/([^/]+):(?:generateContent|streamGenerateContent)$/

/** Gemini's generateContent, on Google AI and on Vertex. Requests may spell their keys in either case. */
export const gemini: ModelProtocol = {
  name: 'gemini',
  path: PATH,

  decodeRequest(url, body) {
    const systemKey = 'system_instruction' in body ? 'system_instruction' : 'systemInstruction'
    const { contents, tools = null, [systemKey]: system = null, ...settings } = body
    if (!Array.isArray(contents) && !isObject(contents)) return undefined
    const config = asFields(body.generationConfig ?? body.generation_config)
    return {
      requested_model: pathPart(url, PATH),
      system,
      tools,
      messages: Array.isArray(contents) ? contents : [contents],
      settings,
      ...usualSettings(body, config),
      max_tokens: asNumber(config.maxOutputTokens ?? config.max_output_tokens),
      streamed: url.pathname.endsWith(':streamGenerateContent'),
    }
  },

  decodeReply: replyDecoder(readGeminiReply),

  sentResults: resultFinder((message) =>
    oneOrMany(message.parts)
      .map((part) => asFields(part).functionResponse ?? asFields(part).function_response)
      .filter(isObject)
      .map(({ id, name, response = null }) => ({
        call_id: asWord(id),
        name: asWord(name),
        content: response,
        // The API reserves the key `error` of a response for a failure.
        is_error: Boolean(asFields(response).error),
      })),
  ),
}
