import { isObject } from '../../json/raw.js'
import { errorText, type ReplyReader } from '../body/decode.js'
import { asFields, asString, asWord, type Fields, oneOrMany } from '../fields.js'
import type { DecodedReply } from '../protocol.js'
import { appendText, setTokens, type ToolCallBlock } from '../reply-parts.js'

/** Reads a Cohere Chat reply. An event's `delta` has the shape of a whole reply, with one part in place of a list. */
export function readCohereReply(reply: DecodedReply): ReplyReader {
  const { blocks } = reply
  const calls = new Map<unknown, ToolCallBlock>()

  function read(value: Fields, index: unknown): boolean {
    const message = asFields(value.message)
    let hasContent = appendText(blocks, 'reasoning', message.tool_plan)
    for (const part of oneOrMany(message.content).map(asFields)) {
      if (appendText(blocks, 'reasoning', part.thinking) || appendText(blocks, 'text', part.text)) hasContent = true
    }
    for (const { id, function: called } of oneOrMany(message.tool_calls).map(asFields)) {
      const { name, arguments: text } = asFields(called)
      let call = name ? undefined : calls.get(index)
      if (!call) {
        call = { type: 'tool_call', call_id: asWord(id), name: asString(name), arguments_raw: '' }
        blocks.push(call)
        calls.set(index, call)
      }
      call.arguments_raw += asString(text)
      hasContent = true
    }
    if (value.finish_reason) endCohereReply(reply, value, asFields(value.usage))
    return hasContent
  }

  return {
    body(value) {
      if (!isObject(value.message)) return false
      reply.response_id = asWord(value.id)
      read(value, undefined)
      reply.finished = true
      return true
    },
    event(event) {
      reply.response_id ??= asWord(event.id)
      return read(asFields(event.delta), event.index)
    },
  }
}

/** Takes the ending of a reply, in either version of the API. */
export function endCohereReply(reply: DecodedReply, ending: Fields, usage: Fields): void {
  reply.finished = true
  reply.stop_reason = asWord(ending.finish_reason)
  if (reply.stop_reason === 'ERROR' || reply.stop_reason === 'TIMEOUT')
    reply.error ??= errorText(ending.error ?? 'The provider ended the reply with an error.')
  // `tokens` also counts Cohere's own template, which is not billed.
  const counts = asFields(usage.billed_units ?? usage.tokens)
  setTokens(reply, { input: counts.input_tokens, output: counts.output_tokens })
}
