import { replyDecoder } from '../body/decode.js'
import { asFields, asList, asString, asWord } from '../fields.js'
import { openaiChat } from '../openai-chat/protocol.js'
import type { ModelProtocol } from '../protocol.js'
import { resultFinder, userMessage, usualSettings } from '../request-parts.js'
import { readCohereReply } from './reply.js'
import { readCohereV1Reply } from './v1-reply.js'

/** Cohere's Chat. Its requests have the shape of OpenAI's, and its replies do not. */
export const cohereChat: ModelProtocol = {
  name: 'cohere-chat',
  path: /\/v2\/chat$/,
  decodeRequest: (url, body, to) =>
    typeof body.model === 'string' ? openaiChat.decodeRequest(url, body, to) : undefined,
  decodeReply: replyDecoder(readCohereReply),
  sentResults: openaiChat.sentResults,
}

/** The first version of Cohere's Chat. */
export const cohereChatV1: ModelProtocol = {
  name: 'cohere-chat-v1',
  path: /\/v1\/chat$/,

  decodeRequest(_url, body, to) {
    const { model, message, chat_history, tool_results, preamble = null, tools = null, ...settings } = body
    // A message to /v1/chat is also what many a user's own service takes.
    if (typeof message !== 'string' || !(to.isProvider || /^(?:command|c4ai)-/.test(asString(model)))) return undefined
    const results = tool_results ? [{ role: 'TOOL', tool_results }] : []
    return {
      requested_model: asWord(model),
      system: preamble,
      tools,
      messages: [...asList(chat_history), ...(message === '' ? [] : [userMessage(message)]), ...results],
      settings,
      ...usualSettings(body),
    }
  },

  decodeReply: replyDecoder(readCohereV1Reply),

  sentResults: resultFinder((message) =>
    asList(message.tool_results)
      .map(asFields)
      .map(({ call, outputs = null }) => ({
        call_id: null,
        name: asWord(asFields(call).name),
        content: outputs,
        is_error: false,
      })),
  ),
}
