import { isObject } from '../../json/raw.js'
import { replyDecoder } from '../body/decode.js'
import { asFields, asList, asNumber, asString, asWord } from '../fields.js'
import type { ModelProtocol } from '../protocol.js'
import { resultFinder, systemAmong, usualSettings } from '../request-parts.js'
import { readCompaction, readResponsesReply } from './reply.js'

/** OpenAI Responses. */
export const openaiResponses: ModelProtocol = {
  name: 'openai-responses',
  path: /\/responses$/,

  decodeRequest(_url, body) {
    const { model, instructions, tools = null, input, ...settings } = body
    const hasInput = typeof input === 'string' || Array.isArray(input)
    // A stored prompt can supply both the model and the input.
    const fits =
      typeof model === 'string' && (hasInput || instructions || body.previous_response_id || body.conversation)
    if (!fits && !(isObject(body.prompt) && asString(body.prompt.id).startsWith('pmpt_'))) return undefined
    const messages = typeof input === 'string' ? [{ role: 'user', content: input }] : [...asList(input)]
    // Codex defines its tools in items of the input.
    const added = messages.flatMap((item) =>
      isObject(item) && item.type === 'additional_tools' ? asList(item.tools) : [],
    )
    return {
      requested_model: asWord(model),
      system: instructions ?? systemAmong(messages),
      tools: added.length > 0 ? [...asList(tools), ...added] : tools,
      messages,
      settings,
      ...usualSettings(body),
      max_tokens: asNumber(body.max_output_tokens),
      continues: asWord(body.previous_response_id),
      conversation: asWord(asFields(body.conversation).id ?? body.conversation),
    }
  },

  decodeReply: replyDecoder(readResponsesReply),

  sentResults: resultFinder((item) => {
    if (item.type === 'mcp_approval_response' && item.approve === false) {
      const content = asWord(item.reason) ?? 'The approval was refused.'
      return [{ call_id: asWord(item.approval_request_id), name: null, content, is_error: true }]
    }
    const isSearch = item.type === 'tool_search_output' && item.execution === 'client'
    if (!isSearch && !asString(item.type).endsWith('_call_output')) return []
    return [
      {
        // A local shell's output names its call in `id`.
        call_id: asWord(item.call_id ?? item.id),
        name: asWord(item.name),
        content: item.output ?? item.tools ?? null,
        is_error: item.status === 'failed',
      },
    ]
  }),
}

/** The compaction of a Responses history, which a model does. */
export const openaiCompaction: ModelProtocol = {
  ...openaiResponses,
  name: 'openai-compaction',
  path: /\/responses\/compact$/,
  decodeReply: replyDecoder(readCompaction),
}
