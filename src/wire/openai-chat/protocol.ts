import { replyDecoder } from '../body/decode.js'
import { asNumber, asWord } from '../fields.js'
import type { ModelProtocol } from '../protocol.js'
import { pathPart, resultFinder, systemAmong, usualSettings } from '../request-parts.js'
import { readChatReply } from './reply.js'

/** OpenAI Chat Completions, and the many APIs that copy it. */
export const openaiChat: ModelProtocol = {
  name: 'openai-chat',
  path: /\/chat\/completions$/,

  decodeRequest(url, body) {
    const toolsKey = body.tools || !body.functions ? 'tools' : 'functions'
    const { model, messages, [toolsKey]: tools = null, ...settings } = body
    if (!Array.isArray(messages)) return undefined
    return {
      requested_model: asWord(model) ?? pathPart(url, /\/deployments\/([^/]+)\//),
      system: systemAmong(messages),
      tools,
      messages,
      settings,
      ...usualSettings(body),
      max_tokens: asNumber(body.max_completion_tokens ?? body.max_tokens),
      seed: asNumber(body.seed ?? body.random_seed),
    }
  },

  decodeReply: replyDecoder(readChatReply),

  sentResults: resultFinder(({ role, tool_call_id, name, content = null }) =>
    role === 'tool' || role === 'function'
      ? [{ call_id: asWord(tool_call_id), name: asWord(name), content, is_error: false }]
      : [],
  ),
}
