import { replyDecoder } from '../body/decode.js'
import { asNumber, asWord } from '../fields.js'
import type { ModelProtocol } from '../protocol.js'
import { pathPart, userMessage, usualSettings } from '../request-parts.js'
import { readChatReply } from './reply.js'

/** OpenAI's older Completions, which vLLM and others serve too, and Mistral's fill in the middle. */
export const openaiCompletions: ModelProtocol = {
  name: 'openai-completions',
  path: /\/completions$/,

  decodeRequest(url, body) {
    const { model, prompt, ...settings } = body
    const requested_model = asWord(model) ?? pathPart(url, /\/deployments\/([^/]+)\//)
    if (requested_model === null || (typeof prompt !== 'string' && !Array.isArray(prompt))) return undefined
    return {
      requested_model,
      system: null,
      tools: null,
      messages: [userMessage(prompt)],
      settings,
      ...usualSettings(body),
      seed: asNumber(body.seed ?? body.random_seed),
    }
  },

  decodeReply: replyDecoder(readChatReply),
  sentResults: () => [],
}
