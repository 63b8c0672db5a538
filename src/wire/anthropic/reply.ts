import { isObject } from '../../json/raw.js'
import type { Block } from '../../record/schema.js'
import { setTerm, setUnit } from '../billing.js'
import { type ReplyReader, warn } from '../body/decode.js'
import { parsePruned, prune, rawAt, rawElements } from '../body/json.js'
import { asCount, asFields, asList, asString, asWord, type Fields } from '../fields.js'
import type { Billing, DecodedReply, ExtraUsage } from '../protocol.js'
import { setTokens } from '../reply-parts.js'

/** A content block in Anthropic's shape, as far as it has come. */
interface GrowingBlock {
  block: Record<string, unknown>
  /** The exact text of an `input` that came whole. */
  input: string
  /** The joined fragments of an `input` that was streamed. */
  fragments: string | null
  /** The server left it out of the conversation, because the reply stopped inside it. */
  incomplete: boolean
}

/** Reads a Messages reply. */
export function readAnthropicReply(reply: DecodedReply): ReplyReader {
  const parts: GrowingBlock[] = []
  const byIndex = new Map<unknown, GrowingBlock>()
  let counted = false

  function add(block: Record<string, unknown>, input: string): GrowingBlock {
    const part = { block, input, fragments: null, incomplete: false }
    parts.push(part)
    return part
  }

  function readMessage(message: Fields, json: string, path: string[]): void {
    reply.response_id = asWord(message.id)
    reply.model = asWord(message.model)
    reply.stop_reason = asWord(message.stop_reason)
    readUsage(reply, asFields(message.usage))
    const raw = rawElements(json, [...path, 'content'])
    asList(message.content).forEach((block, index) => {
      if (isObject(block)) byIndex.set(index, add(block, block.type === 'tool_use' ? raw(index, 'input') : ''))
    })
  }

  function startBlock(index: unknown, block: Record<string, unknown>, json: string): boolean {
    // An empty `input` only holds the place of the fragments.
    const whole = block.type === 'tool_use' && Object.keys(asFields(block.input)).length > 0
    byIndex.set(index, add(block, whole ? rawAt(json, ['content_block', 'input']) : ''))
    if (block.type === 'fallback') reply.model = asWord(asFields(block.to).model) ?? reply.model
    return block.type === 'text' || block.type === 'thinking' ? Boolean(block.text || block.thinking) : true
  }

  return {
    body(message, json) {
      if (!Array.isArray(message.content)) return false
      readMessage(message, json, [])
      for (const raw of asList(message.incomplete_content)) {
        if (isObject(raw)) parts.push({ block: raw, input: '', fragments: null, incomplete: true })
      }
      reply.finished = true
      return true
    },

    event(event, json, name) {
      switch (event.type ?? name) {
        case 'content_block_delta': {
          const part = byIndex.get(event.index)
          if (part) applyDelta(part, asFields(event.delta))
          else warn(reply, 'The reply continues a content block that it never started.')
          return true
        }
        case 'content_block_start':
          return isObject(event.content_block) && startBlock(event.index, event.content_block, json)
        case 'content_block_stop': {
          const part = byIndex.get(event.index)
          if (part) part.incomplete = event.incomplete === true
          return false
        }
        case 'message_start':
          readMessage(asFields(event.message), json, ['message'])
          return parts.length > 0
        case 'message_delta':
          reply.stop_reason = asWord(asFields(event.delta).stop_reason) ?? reply.stop_reason
          readUsage(reply, asFields(event.usage))
          counted = true
          return false
        case 'message_stop':
          reply.finished = true
          return false
        default:
          return false
      }
    },

    end() {
      if (!counted && reply.stop_reason === null && parts.length > 0) reply.billing.countsAreStale = true
      const content: unknown[] = []
      for (const part of parts) {
        if (part.fragments) part.block.input = parseInput(part.fragments)
        reply.blocks.push(toBlock(part))
        if (!part.incomplete) content.push(part.block)
      }
      if (content.length > 0) reply.history = [{ role: 'assistant', content }]
    },
  }
}

/** Input that is not JSON, or nests too deep, stays text. */
function parseInput(text: string): unknown {
  return (prune(text) === text ? parsePruned(text) : undefined) ?? text
}

/** `message_delta` replaces the counts that it has, and nulls or leaves out the rest. */
function readUsage(reply: DecodedReply, usage: Fields): void {
  setTokens(reply, {
    input: usage.input_tokens ?? reply.input_tokens,
    output: usage.output_tokens ?? reply.output_tokens,
    cacheRead: usage.cache_read_input_tokens ?? reply.cache_read_input_tokens,
    cacheWrite: usage.cache_creation_input_tokens ?? reply.cache_write_input_tokens,
  })
  readAnthropicBilling(reply.billing, usage)
}

/** Notes what Anthropic's `usage` says about the price, besides the token counts. */
export function readAnthropicBilling(billing: Billing, usage: Fields): void {
  setUnit(billing, 'cache_write_1h_tokens', asFields(usage.cache_creation).ephemeral_1h_input_tokens)
  setUnit(billing, 'web_searches', asFields(usage.server_tool_use).web_search_requests)
  for (const term of ['service_tier', 'speed', 'inference_geo']) setTerm(billing, term, usage[term])
  const iterations = asList(usage.iterations).map(asFields)
  if (iterations.some(({ type }) => type === 'fallback_message')) {
    billing.unlisted = 'a fallback model answered, and the reply does not say whether the first model was billed'
  }
  // The counts above are the sum of the `message` iterations alone.
  const others = iterations.filter(({ type }) => !asString(type).match(/^(?:fallback_)?message$/))
  if (others.length > 0) billing.extra = others.map(extraUsage)
}

function extraUsage(iteration: Fields): ExtraUsage {
  const extra: ExtraUsage = {
    model: asWord(iteration.model),
    input: asCount(iteration.input_tokens) ?? 0,
    output: asCount(iteration.output_tokens) ?? 0,
    cacheRead: asCount(iteration.cache_read_input_tokens) ?? 0,
    cacheWrite: asCount(iteration.cache_creation_input_tokens) ?? 0,
  }
  setUnit(extra, 'cache_write_1h_tokens', asFields(iteration.cache_creation).ephemeral_1h_input_tokens)
  return extra
}

function applyDelta(part: GrowingBlock, delta: Fields): void {
  const { block } = part
  if (delta.type === 'text_delta') block.text = asString(block.text) + asString(delta.text)
  else if (delta.type === 'input_json_delta') part.fragments = (part.fragments ?? '') + asString(delta.partial_json)
  else if (delta.type === 'thinking_delta') block.thinking = asString(block.thinking) + asString(delta.thinking)
  else if (delta.type === 'citations_delta') {
    if (Array.isArray(block.citations)) block.citations.push(delta.citation)
    else block.citations = [delta.citation]
  } else if (delta.type === 'signature_delta') block.signature = delta.signature
  else if (delta.type === 'compaction_delta') {
    block.content = asString(block.content) + asString(delta.content)
    block.encrypted_content = delta.encrypted_content ?? block.encrypted_content ?? null
  }
}

function toBlock({ block, input, fragments, incomplete }: GrowingBlock): Block {
  const type = asString(block.type)
  if (type === 'text') {
    const text = asString(block.text)
    return asList(block.citations).length > 0 ? { type, text, raw: { citations: block.citations } } : { type, text }
  }
  // A call that the server withdrew never reaches the client's tools.
  if (incomplete) return { type: 'other', raw: block }
  if (type === 'tool_use') {
    return {
      type: 'tool_call',
      call_id: asWord(block.id),
      name: asString(block.name),
      arguments_raw: fragments || input,
    }
  }
  if (type === 'thinking') {
    return { type: 'reasoning', text: asString(block.thinking), raw: { signature: block.signature ?? null } }
  }
  if (type === 'redacted_thinking') return { type: 'reasoning', text: null, raw: block }
  if (type.endsWith('_tool_use') || type.endsWith('_tool_result')) {
    return { type: 'server_tool', name: asWord(block.name), raw: block }
  }
  return { type: 'other', raw: block }
}
