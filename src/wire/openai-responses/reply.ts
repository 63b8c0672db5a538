import { isObject } from '../../json/raw.js'
import { HOSTED_TOOL_FEE, setStatedCost, setTerm, setUnit } from '../billing.js'
import { errorText, type ReplyReader } from '../body/decode.js'
import { rawAt, rawElements } from '../body/json.js'
import { asFields, asList, asNumber, asString, asWord, type Fields } from '../fields.js'
import type { DecodedReply } from '../protocol.js'
import { setTokens } from '../reply-parts.js'
import { itemBlocks, type OutputItem } from './items.js'

/** Where a delta's text goes: into a field of the item, or of a part in one of the item's lists. */
interface DeltaTarget {
  item: string
  field: string
  part?: { list: 'content' | 'summary'; type: string }
}

const DELTAS = new Map<unknown, DeltaTarget>([
  ['response.output_text.delta', { item: 'message', field: 'text', part: { list: 'content', type: 'output_text' } }],
  ['response.refusal.delta', { item: 'message', field: 'refusal', part: { list: 'content', type: 'refusal' } }],
  [
    'response.reasoning_text.delta',
    { item: 'reasoning', field: 'text', part: { list: 'content', type: 'reasoning_text' } },
  ],
  [
    'response.reasoning_summary_text.delta',
    { item: 'reasoning', field: 'text', part: { list: 'summary', type: 'summary_text' } },
  ],
  ['response.function_call_arguments.delta', { item: 'function_call', field: 'arguments' }],
  ['response.custom_tool_call_input.delta', { item: 'custom_tool_call', field: 'input' }],
  ['response.mcp_call_arguments.delta', { item: 'mcp_call', field: 'arguments' }],
  ['response.code_interpreter_call_code.delta', { item: 'code_interpreter_call', field: 'code' }],
])
const ENDINGS = new Set<unknown>(['response.completed', 'response.incomplete', 'response.failed', 'response.done'])

/** Reads a Responses reply. Deltas matter only after a cut: each item, and then the whole reply, comes again in full. */
export function readResponsesReply(reply: DecodedReply): ReplyReader {
  const items = new Map<unknown, OutputItem>()

  function readEnding(response: Fields, json: string, path: string[]): void {
    reply.finished = true
    reply.pending = response.status === 'queued' || response.status === 'in_progress'
    reply.stop_reason = reply.pending ? null : asWord(asFields(response.incomplete_details).reason ?? response.status)
    if (response.status === 'failed') reply.error ??= errorText(response.error ?? 'The response failed.')
    const usage = asFields(response.usage)
    const details = asFields(usage.input_tokens_details)
    setTokens(reply, {
      input: usage.input_tokens,
      output: usage.output_tokens,
      cacheRead: details.cached_tokens,
      cacheWrite: details.cache_write_tokens,
      inputIncludesCache: true,
    })
    setStatedCost(reply.billing, usage)
    setTerm(reply.billing, 'service_tier', response.service_tier)
    // Some servers end a stream with an empty `output`.
    const output = asList(response.output)
    // A model that does not reason pays more for the preview of web search than the one fee that is listed.
    const has = (list: unknown, type: string): boolean =>
      asList(list).some((one) => asWord(asFields(one).type)?.startsWith(type))
    if (
      asWord(response.model)?.startsWith('gpt-4') &&
      has(response.tools, 'web_search_preview') &&
      has(output, 'web_search_call')
    )
      reply.billing.unlisted = HOSTED_TOOL_FEE
    if (output.length > 0) items.clear()
    const raw = rawElements(json, [...path, 'output'])
    output.forEach((fields, index) => {
      if (isObject(fields)) items.set(index, { fields, raw: (key) => raw(index, key) })
    })
  }

  function readIdentity(response: Fields): void {
    reply.response_id = asWord(response.id) ?? reply.response_id
    reply.model = asWord(response.model) ?? reply.model
    reply.pending ||= response.background === true
  }

  return {
    body(response, json) {
      if (!Array.isArray(response.output)) return false
      readIdentity(response)
      readEnding(response, json, [])
      return true
    },

    event(event, json, name) {
      const type = event.type ?? name
      const key = event.output_index ?? event.item_id ?? asFields(event.item).id
      const target = DELTAS.get(type)
      if (target) {
        const item = items.get(key) ?? { fields: { type: target.item }, raw: () => '' }
        items.set(key, item)
        applyDelta(item.fields, target, event)
        return Boolean(event.delta)
      }
      if ((type === 'response.output_item.added' || type === 'response.output_item.done') && isObject(event.item)) {
        items.set(key, { fields: event.item, raw: (field) => rawAt(json, ['item', field]) })
        // A message or reasoning is announced before the model has written any of it.
        return type.endsWith('done') || (event.item.type !== 'message' && event.item.type !== 'reasoning')
      }
      readIdentity(asFields(event.response))
      if (!ENDINGS.has(type)) return false
      readEnding(asFields(event.response), json, ['response'])
      return items.size > 0
    },

    end() {
      reply.blocks = [...items.values()].flatMap(itemBlocks)
      reply.history = [...items.values()].map((item) => item.fields)
      if (reply.blocks.some(({ type }) => type === 'server_tool')) noteToolFees(reply)
    },
  }
}

function noteToolFees({ billing, history }: DecodedReply): void {
  const count = (type: string): number =>
    history
      .map(asFields)
      // Only a search is billed, and not the opening of a page that it found.
      .filter(
        (item) =>
          item.type === type && item.status !== 'failed' && (asFields(item.action).type ?? 'search') === 'search',
      ).length
  setUnit(billing, 'web_searches', count('web_search_call'))
  setUnit(billing, 'storage_searches', count('file_search_call'))
  const inContainer = history.some((item) => asFields(asFields(item).environment).type === 'container_reference')
  if (inContainer || count('code_interpreter_call') + count('image_generation_call') > 0)
    billing.unlisted = HOSTED_TOOL_FEE
}

/** Reads a compacted history. Its items repeat what was said before, so none is new text or a new tool call. */
export function readCompaction(reply: DecodedReply): ReplyReader {
  const reader = readResponsesReply(reply)
  return {
    ...reader,
    end() {
      const billing = { ...reply.billing }
      reader.end?.()
      reply.billing = billing
      reply.blocks = reply.history.map((raw) => ({ type: 'other', raw }))
      reply.history = []
    },
  }
}

function applyDelta(item: Record<string, unknown>, { field, part }: DeltaTarget, event: Fields): void {
  let holder = item
  if (part) {
    const existing = item[part.list]
    const parts: unknown[] = Array.isArray(existing) ? existing : []
    item[part.list] = parts
    const position = asNumber(event.content_index ?? event.summary_index) ?? 0
    const found = parts[position]
    holder = isObject(found) ? found : { type: part.type }
    if (holder !== found) parts.push(holder)
  }
  holder[field] = asString(holder[field]) + asString(event.delta)
}
