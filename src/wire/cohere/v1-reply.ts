import type { ReplyReader } from '../body/decode.js'
import { rawElements } from '../body/json.js'
import { asFields, asList, asString, asWord, type Fields } from '../fields.js'
import type { DecodedReply } from '../protocol.js'
import { appendText } from '../reply-parts.js'
import { endCohereReply } from './reply.js'

/** Reads a reply of Cohere's first Chat API. A stream ends with the whole reply, so deltas matter only after a cut. */
export function readCohereV1Reply(reply: DecodedReply): ReplyReader {
  const { blocks } = reply

  function readWhole(value: Fields, json: string, path: string[]): void {
    blocks.length = 0
    reply.response_id = asWord(value.response_id)
    appendText(blocks, 'text', value.text)
    if (asList(value.search_results).length > 0) {
      const raw = { type: 'search_call', queries: value.search_queries, results: value.search_results }
      blocks.push({ type: 'server_tool', name: 'search', raw })
    }
    const raw = rawElements(json, [...path, 'tool_calls'])
    asList(value.tool_calls).forEach((call, index) => {
      const name = asString(asFields(call).name)
      blocks.push({ type: 'tool_call', call_id: null, name, arguments_raw: raw(index, 'parameters') })
    })
  }

  return {
    body(value, json) {
      if (typeof value.text !== 'string') return false
      readWhole(value, json, [])
      endCohereReply(reply, value, asFields(value.meta))
      return true
    },
    event(event, json) {
      if (event.response) readWhole(asFields(event.response), json, ['response'])
      if (event.finish_reason) endCohereReply(reply, event, asFields(asFields(event.response).meta))
      return appendText(blocks, 'text', event.text) || asString(event.event_type).startsWith('tool-calls')
    },
  }
}
