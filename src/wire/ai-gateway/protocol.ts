import { replyDecoder } from '../body/decode.js'
import { asFields, asList, asNumber, asString, asWord } from '../fields.js'
import type { ModelProtocol } from '../protocol.js'
import { resultFinder, systemAmong, usualSettings } from '../request-parts.js'
import { readGatewayReply } from './reply.js'

/** The Vercel AI Gateway, which sends the AI SDK's own call options and results, in versions 2 to 4. */
export const aiGateway: ModelProtocol = {
  name: 'ai-gateway',
  path: /\/language-model$/,

  decodeRequest(_url, body, to) {
    const { prompt: messages, tools = null, ...settings } = body
    if (!Array.isArray(messages)) return undefined
    return {
      requested_model: asWord(to.header('ai-language-model-id')),
      system: systemAmong(messages),
      tools,
      messages,
      // A streamed call has the same path and body as any other.
      settings: to.header('ai-language-model-streaming') === 'true' ? { ...settings, stream: true } : settings,
      ...usualSettings(body),
      max_tokens: asNumber(body.maxOutputTokens),
      streamed: to.header('ai-language-model-streaming') === 'true',
    }
  },

  decodeReply: replyDecoder(readGatewayReply),

  // In the model's own messages a result is that of a tool that the provider ran.
  sentResults: resultFinder((message) =>
    asList(message.role === 'tool' ? message.content : null)
      .map(asFields)
      .filter((part) => part.type === 'tool-result')
      .map(({ toolCallId, toolName, output }) => ({
        call_id: asWord(toolCallId),
        name: asWord(toolName),
        content: asFields(output).value ?? asFields(output).reason ?? null,
        is_error: /^error-|^execution-denied$/.test(asString(asFields(output).type)),
      })),
  ),
}
