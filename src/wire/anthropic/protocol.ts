import { invokeTerms, setTerm } from '../billing.js'
import { replyDecoder } from '../body/decode.js'
import { asFields, asList, asWord } from '../fields.js'
import type { Billing, Destination, ModelProtocol } from '../protocol.js'
import { pathPart, resultFinder, usualSettings } from '../request-parts.js'
import { readAnthropicReply } from './reply.js'

/** Vertex counts tokens through a model named `count-tokens`. */
const VERTEX = /\/models\/(?!count-tokens:)([^/]+):(?:rawPredict|streamRawPredict)$/
const BEDROCK = /\/model\/(.+)\/invoke(?:-with-response-stream)?$/

/** From Claude 4.5 on, Vertex charges more in a region than at its global endpoint, whose prices are the listed ones. */
function cloudTerms(url: URL, to: Destination): Billing {
  const billing = invokeTerms(to)
  const hasOnePrice = /claude-(?:3|\w+-4(?:-1)?(?:@|:))/.test(url.pathname)
  if (!hasOnePrice) setTerm(billing, 'region', pathPart(url, /\/locations\/([^/]+)/))
  return billing
}

/** Anthropic Messages, also as served by Vertex and by Bedrock's InvokeModel. */
export const anthropicMessages: ModelProtocol = {
  name: 'anthropic-messages',
  path: new RegExp(`/messages$|${VERTEX.source}|${BEDROCK.source}`),

  decodeRequest(url, body, to) {
    const { model, system = null, tools = null, messages, ...settings } = body
    if (!Array.isArray(messages)) return undefined
    const direct = url.pathname.endsWith('/messages')
    const continues = asWord(asFields(body.thread).previous_message_id)
    // Many other APIs end in /messages, and the clouds serve other makers' models on the same paths.
    const fits = direct
      ? continues !== null ||
        (typeof model === 'string' && ('max_tokens' in body || url.pathname.endsWith('/v1/messages')))
      : 'anthropic_version' in body
    if (!fits) return undefined
    return {
      requested_model: asWord(model) ?? pathPart(url, VERTEX) ?? pathPart(url, BEDROCK),
      system,
      tools,
      messages,
      settings,
      ...usualSettings(body),
      seed: null,
      streamed: body.stream === true || url.pathname.endsWith('-stream'),
      continues,
      ...(!direct && { billing: cloudTerms(url, to) }),
    }
  },

  decodeReply: replyDecoder(readAnthropicReply),

  sentResults: resultFinder((message) =>
    asList(message.content)
      .map(asFields)
      .filter((block) => block.type === 'tool_result')
      .map((block) => ({
        call_id: asWord(block.tool_use_id),
        name: null,
        content: block.content ?? null,
        is_error: block.is_error === true,
      })),
  ),
}
