import { isObject } from '../../json/raw.js'
import type { Block } from '../../record/schema.js'
import { HOSTED_TOOL_FEE, setTerm, setUnit } from '../billing.js'
import type { ReplyReader } from '../body/decode.js'
import { rawElements } from '../body/json.js'
import { asFields, asList, asString, asWord, type Fields } from '../fields.js'
import type { DecodedReply } from '../protocol.js'
import { setTokens } from '../reply-parts.js'

/** A content block, as far as it has come. Only tools have a start event; other blocks begin with a delta. */
interface ConverseBlock {
  start: Fields
  text: string
  input: string
  reasoning?: { text: string | null; raw: Fields }
  citations: unknown[]
  /** A server tool's result, or deltas of a kind that is not known. */
  rest: unknown[]
}

const newPart = (start: Fields): ConverseBlock => ({ start, text: '', input: '', citations: [], rest: [] })

/** Reads a Converse reply, which names neither its model nor itself. */
export function readConverseReply(reply: DecodedReply): ReplyReader {
  const parts: ConverseBlock[] = []
  const byIndex = new Map<unknown, ConverseBlock>()

  function start(index: unknown, fields: Fields): ConverseBlock {
    const part = newPart(fields)
    parts.push(part)
    byIndex.set(index, part)
    return part
  }

  function readTotals(fields: Fields): void {
    reply.stop_reason = asWord(fields.stopReason) ?? reply.stop_reason
    // A prompt router is the one case in which the model is named.
    reply.model ??= asWord(asFields(asFields(fields.trace).promptRouter).invokedModelId)
    const usage = asFields(fields.usage)
    setTokens(reply, {
      input: usage.inputTokens,
      output: usage.outputTokens,
      cacheRead: usage.cacheReadInputTokens ?? usage.cacheReadInputTokenCount,
      cacheWrite: usage.cacheWriteInputTokens ?? usage.cacheWriteInputTokenCount,
    })
    const hour = asList(usage.cacheDetails).find((detail) => asFields(detail).ttl === '1h')
    setUnit(reply.billing, 'cache_write_1h_tokens', asFields(hour).inputTokens)
    setTerm(reply.billing, 'service_tier', asFields(fields.serviceTier).type)
    setTerm(reply.billing, 'latency', asFields(fields.performanceConfig).latency)
  }

  return {
    body(response, json) {
      if (!isObject(response.output)) return false
      const raw = rawElements(json, ['output', 'message', 'content'])
      asList(asFields(response.output.message).content).forEach((entry, index) => {
        const block = asFields(entry)
        const part = start(index, block)
        const cited = asFields(block.citationsContent)
        const citedText = asList(cited.content).map((piece) => asString(asFields(piece).text))
        part.text = asString(block.text) + citedText.join('')
        part.citations = [...asList(cited.citations)]
        if (block.toolUse) part.input = raw(index, 'toolUse', 'input')
        const { reasoningContent } = block
        if (isObject(reasoningContent)) addReasoning(part, asFields(reasoningContent.reasoningText ?? reasoningContent))
      })
      readTotals(response)
      reply.finished = true
      return true
    },

    event(event, _json, name) {
      const index = event.contentBlockIndex
      if (name === 'contentBlockStart') return Object.keys(start(index, asFields(event.start)).start).length > 0
      if (name === 'contentBlockDelta') {
        const delta = asFields(event.delta)
        applyDelta(byIndex.get(index) ?? start(index, {}), delta)
        return delta.text !== ''
      }
      if (name === 'messageStop') reply.finished = true
      readTotals(event)
      return false
    },

    end() {
      reply.blocks = parts.flatMap(toBlocks)
      if (reply.blocks.some(({ type }) => type === 'server_tool')) reply.billing.unlisted = HOSTED_TOOL_FEE
    },
  }
}

function applyDelta(part: ConverseBlock, delta: Fields): void {
  if (typeof delta.text === 'string') part.text += delta.text
  else if (delta.toolUse) part.input += asString(asFields(delta.toolUse).input)
  else if (delta.reasoningContent) addReasoning(part, asFields(delta.reasoningContent))
  else if (delta.citation) part.citations.push(delta.citation)
  else part.rest.push(delta.toolResult ?? delta)
}

function addReasoning(part: ConverseBlock, { text, ...raw }: Fields): void {
  const before = part.reasoning ?? { text: null, raw: {} }
  part.reasoning = {
    text: typeof text === 'string' ? (before.text ?? '') + text : before.text,
    raw: { ...before.raw, ...raw },
  }
}

function toBlocks({ start, text, input, reasoning, citations, rest }: ConverseBlock): Block[] {
  const { toolUse, toolResult } = start
  const blocks: Block[] = reasoning ? [{ type: 'reasoning', ...reasoning }] : []
  if (citations.length > 0) blocks.push({ type: 'text', text, raw: { citations } })
  else if (text !== '') blocks.push({ type: 'text', text })
  if (isObject(toolUse)) {
    blocks.push(
      toolUse.type === 'server_tool_use'
        ? { type: 'server_tool', name: asWord(toolUse.name), raw: { toolUse: { input, ...toolUse } } }
        : { type: 'tool_call', call_id: asWord(toolUse.toolUseId), name: asString(toolUse.name), arguments_raw: input },
    )
  } else if (isObject(toolResult)) {
    blocks.push({ type: 'server_tool', name: null, raw: { toolResult: { content: rest.flat(), ...toolResult } } })
  } else if (rest.length > 0 || input !== '') blocks.push({ type: 'other', raw: { ...start, deltas: rest, input } })
  else if (blocks.length === 0 && Object.keys(start).some((key) => key !== 'text')) {
    blocks.push({ type: 'other', raw: start })
  }
  return blocks
}
