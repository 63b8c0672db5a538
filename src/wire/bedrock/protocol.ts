import { isObject } from '../../json/raw.js'
import { replyDecoder } from '../body/decode.js'
import { asFields, asList, asNumber, asWord } from '../fields.js'
import type { ModelProtocol } from '../protocol.js'
import { pathPart, resultFinder, usualSettings } from '../request-parts.js'
import { readConverseReply } from './reply.js'

const PATH = /\/model\/(.+)\/converse(?:-stream)?$/

/** Amazon Bedrock's Converse and ConverseStream. */
export const bedrockConverse: ModelProtocol = {
  name: 'bedrock-converse',
  path: PATH,

  decodeRequest(url, body) {
    // A managed prompt supplies the messages itself.
    const { messages = body.promptVariables ? [] : undefined, system = null, toolConfig, ...settings } = body
    if (!Array.isArray(messages)) return undefined
    const { tools = null, ...toolSettings } = asFields(toolConfig)
    if (Object.keys(toolSettings).length > 0) settings.toolConfig = toolSettings
    const config = asFields(body.inferenceConfig)
    return {
      requested_model: pathPart(url, PATH),
      system,
      tools,
      messages,
      settings,
      ...usualSettings(body, config),
      max_tokens: asNumber(config.maxTokens),
      seed: asNumber(asFields(body.additionalModelRequestFields).seed),
      streamed: url.pathname.endsWith('-stream'),
    }
  },

  decodeReply: replyDecoder(readConverseReply),

  // In the model's own messages a result is that of a server tool.
  sentResults: resultFinder((message) =>
    asList(message.role === 'assistant' ? null : message.content)
      .map((block) => asFields(block).toolResult)
      .filter(isObject)
      .map(({ toolUseId, content = null, status }) => ({
        call_id: asWord(toolUseId),
        name: null,
        content,
        is_error: status === 'error',
      })),
  ),
}
