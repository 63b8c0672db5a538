import { isObject } from '../../json/raw.js'
import type { Block } from '../../record/schema.js'
import { setModalities, setTerm, setUnit } from '../billing.js'
import { type ReplyReader, warn } from '../body/decode.js'
import { rawAt, rawElements } from '../body/json.js'
import { asCount, asFields, asList, asString, asWord, type Fields } from '../fields.js'
import type { DecodedReply } from '../protocol.js'
import { addOtherChoice, appendText, setTokens, type ToolCallBlock } from '../reply-parts.js'
import { type ArgumentTree, addPartialArg, treeText } from './partial-args.js'

/** Reads a Gemini reply. A streamed chunk has the shape of a whole reply. */
export function readGeminiReply(reply: DecodedReply): ReplyReader {
  const candidates = new Map<unknown, CandidateReader>()
  let blockReason: string | null = null

  function read(chunk: Fields, json: string): boolean {
    reply.response_id ??= asWord(chunk.responseId)
    reply.model = asWord(chunk.modelVersion) ?? reply.model
    readUsage(reply, asFields(chunk.usageMetadata))
    const withContent = asList(chunk.candidates).filter((candidate, position) => {
      const index = asFields(candidate).index || position
      const reader = candidates.get(index) ?? readCandidate(reply, index === 0 ? reply.blocks : [])
      candidates.set(index, reader)
      return reader.read(asFields(candidate), rawElements(json, ['candidates', position, 'content', 'parts']))
    })
    // A blocked prompt has no candidate.
    blockReason ??= asWord(asFields(chunk.promptFeedback).blockReason)
    reply.stop_reason = candidates.get(0)?.stopReason ?? blockReason
    reply.finished =
      blockReason !== null || (candidates.size > 0 && [...candidates.values()].every((one) => one.stopReason !== null))
    return withContent.length > 0
  }

  return {
    body(chunk, json) {
      if (!chunk.candidates && !chunk.promptFeedback && !chunk.usageMetadata) return false
      read(chunk, json)
      reply.finished = true
      return true
    },
    event: read,
    end() {
      if (reply.finished && candidates.size === 0 && blockReason === null)
        reply.error ??= 'The reply has no candidates.'
      if (!reply.finished && reply.blocks.length > 0) reply.billing.countsAreStale = true
      for (const [index, candidate] of candidates) {
        candidate.end()
        if (index !== 0) addOtherChoice(reply, index, candidate.blocks)
      }
    },
  }
}

interface CandidateReader {
  blocks: Block[]
  stopReason: string | null
  /** Returns whether there was content. */
  read(candidate: Fields, rawPart: ReturnType<typeof rawElements>): boolean
  end(): void
}

function readCandidate(reply: DecodedReply, blocks: Block[]): CandidateReader {
  const trees = new Map<ToolCallBlock, ArgumentTree>()
  let open: ToolCallBlock | undefined

  function readCall(call: Fields, json: string): void {
    let block = call.name ? undefined : open
    if (!block) {
      block = { type: 'tool_call', call_id: asWord(call.id), name: asString(call.name), arguments_raw: '' }
      blocks.push(block)
    }
    if (call.args) block.arguments_raw = rawAt(json, ['args'])
    open = call.willContinue || call.partialArgs ? block : undefined
    const raw = rawElements(json, ['partialArgs'])
    for (const [index, arg] of asList(call.partialArgs).entries()) {
      const tree = trees.get(block) ?? new Map()
      trees.set(block, tree)
      if (!addPartialArg(tree, asFields(arg), () => raw(index, 'numberValue'))) {
        warn(reply, 'A streamed tool argument has a path that could not be followed.')
      }
    }
  }

  return {
    blocks,
    stopReason: null,
    read(candidate, raw) {
      this.stopReason = asWord(candidate.finishReason) ?? this.stopReason
      const parts = asList(asFields(candidate.content).parts).map(asFields)
      parts.forEach((part, index) => {
        if (isObject(part.functionCall)) readCall(part.functionCall, raw(index, 'functionCall'))
        else readPart(blocks, part)
      })
      const grounding = asFields(candidate.groundingMetadata)
      if (Object.keys(grounding).length > 0) blocks.push({ type: 'server_tool', name: 'grounding', raw: grounding })
      setUnit(reply.billing, 'web_searches', asList(grounding.webSearchQueries).length)
      if (candidate.urlContextMetadata) {
        blocks.push({ type: 'server_tool', name: 'url_context', raw: candidate.urlContextMetadata })
      }
      return parts.some((part) => part.text !== '')
    },
    end() {
      for (const [block, tree] of trees) {
        const text = treeText(tree)
        // Arguments that were cut off must not read as complete.
        block.arguments_raw = block === open && !reply.finished ? text.slice(0, -1) : text
      }
    },
  }
}

function readPart(blocks: Block[], part: Fields): void {
  if (typeof part.text === 'string') appendText(blocks, part.thought ? 'reasoning' : 'text', part.text)
  else if (part.executableCode || part.codeExecutionResult) {
    blocks.push({ type: 'server_tool', name: 'code_execution', raw: part })
  } else if (part.toolCall || part.toolResponse) {
    blocks.push({ type: 'server_tool', name: asWord(asFields(part.toolCall ?? part.toolResponse).toolType), raw: part })
  } else if (Object.keys(part).length > 0) blocks.push({ type: 'other', raw: part })
}

/** Gemini leaves out a count that is zero, and Vertex's early chunks have usage without any count. */
function readUsage(reply: DecodedReply, usage: Fields): void {
  if (asCount(usage.promptTokenCount ?? usage.candidatesTokenCount) === null) return
  const count = (key: string): number => asCount(usage[key]) ?? 0
  const cached = count('cachedContentTokenCount')
  setTokens(reply, {
    input: Math.max(0, count('promptTokenCount') - cached) + count('toolUsePromptTokenCount'),
    output: count('candidatesTokenCount') + count('thoughtsTokenCount'),
    cacheRead: cached,
  })
  setTerm(reply.billing, 'service_tier', usage.serviceTier ?? asString(usage.trafficType).replace('ON_DEMAND_', ''))
  setModalities(reply.billing, {
    input: usage.promptTokensDetails,
    cached: usage.cacheTokensDetails,
    tools: usage.toolUsePromptTokensDetails,
    output: usage.candidatesTokensDetails,
  })
}
