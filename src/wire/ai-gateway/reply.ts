import { isObject } from '../../json/raw.js'
import type { Block } from '../../record/schema.js'
import { HOSTED_TOOL_FEE } from '../billing.js'
import type { ReplyReader } from '../body/decode.js'
import { rawAt, rawElements } from '../body/json.js'
import { asCount, asFields, asList, asString, asWord, type Fields } from '../fields.js'
import type { Billing, DecodedReply } from '../protocol.js'
import { appendText, setTokens } from '../reply-parts.js'

/** Reads the AI SDK's result of a call, or its stream parts. */
export function readGatewayReply(reply: DecodedReply): ReplyReader {
  const { blocks } = reply
  /** The calls whose input is being streamed. Each comes again whole. */
  const open = new Map<unknown, Block>()

  function readPart(part: Fields, rawInput: () => string): boolean {
    const type = asString(part.type)
    if (type === 'text' || type === 'text-delta') return appendText(blocks, 'text', part.text ?? part.delta)
    if (type === 'reasoning' || type === 'reasoning-delta')
      return appendText(blocks, 'reasoning', part.text ?? part.delta)
    if (type === 'tool-call' || type === 'tool-input-start') {
      const id = part.toolCallId ?? part.id
      const name = asString(part.toolName)
      const arguments_raw = isObject(part.input) ? rawInput() : asString(part.input)
      const block: Block = part.providerExecuted
        ? { type: 'server_tool', name, raw: part }
        : { type: 'tool_call', call_id: asWord(id), name, arguments_raw }
      const started = open.get(id)
      blocks[started ? blocks.indexOf(started) : blocks.length] = block
      if (type === 'tool-call') open.delete(id)
      else open.set(id, block)
    } else if (type === 'tool-input-delta') {
      const block = open.get(part.id)
      if (block?.type === 'tool_call') block.arguments_raw += asString(part.delta)
    } else if (type === 'tool-result') {
      blocks.push({ type: 'server_tool', name: asWord(part.toolName), raw: part })
      reply.billing.unlisted = HOSTED_TOOL_FEE
    } else if (/-(?:start|end)$|^(?:raw|ping|error)$/.test(type)) return false
    else blocks.push({ type: 'other', raw: part })
    return true
  }

  function readIdentity({ id, modelId }: Fields): void {
    reply.response_id = asWord(id) ?? reply.response_id
    reply.model = asWord(modelId) ?? reply.model
  }

  function readEnding({ finishReason, usage, providerMetadata }: Fields): void {
    reply.finished = true
    reply.stop_reason = asWord(asFields(finishReason).unified ?? finishReason)
    if (reply.stop_reason === 'error') reply.error ??= 'The provider ended the reply with an error.'
    readUsage(reply, asFields(usage), asFields(providerMetadata))
    setGatewayCost(reply.billing, providerMetadata)
  }

  return {
    body(result, json) {
      if (!Array.isArray(result.content)) return false
      const raw = rawElements(json, ['content'])
      for (const [at, part] of asList(result.content).entries()) readPart(asFields(part), () => raw(at, 'input'))
      readIdentity(asFields(result.response))
      readEnding(result)
      return true
    },
    event(part, json) {
      if (part.type === 'response-metadata') readIdentity(part)
      else if (part.type === 'finish') readEnding(part)
      else return readPart(part, () => rawAt(json, ['input']))
      return false
    },
  }
}

function readUsage(reply: DecodedReply, usage: Fields, metadata: Fields): void {
  const { inputTokens, outputTokens } = usage
  if (isObject(inputTokens)) {
    const { total, noCache, cacheRead, cacheWrite } = inputTokens
    const inputIncludesCache = asCount(noCache) === null
    setTokens(reply, {
      input: noCache ?? total,
      output: asFields(outputTokens).total,
      cacheRead,
      cacheWrite,
      inputIncludesCache,
    })
    return
  }
  // Version 2 passes on each maker's own way of counting.
  setTokens(reply, {
    input: inputTokens,
    output: metadata.google ? (asCount(outputTokens) ?? 0) + (asCount(usage.reasoningTokens) ?? 0) : outputTokens,
    cacheRead: usage.cachedInputTokens,
    cacheWrite: asFields(metadata.anthropic).cacheCreationInputTokens,
    inputIncludesCache: !metadata.anthropic && !metadata.bedrock,
  })
}

/** Notes the cost that the gateway states, as decimal text. With the user's own key only `marketCost` has it. */
export function setGatewayCost(billing: Billing, providerMetadata: unknown): void {
  const { cost, marketCost = cost } = asFields(asFields(providerMetadata).gateway)
  const stated = Number.parseFloat(String(cost)) || Number.parseFloat(String(marketCost))
  if (stated >= 0) billing.statedUsd = stated
}
