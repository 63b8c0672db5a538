// Requests and replies, as each dialect writes them on a model span.
import { rawMembers, rawSlice, tryParse } from '../../json/raw.js'
import type { Block } from '../../record/schema.js'
import { asText } from '../../text/format.js'
import { asFields, asList, type Fields } from '../../wire/fields.js'
import { id, objects, str } from '../fields.js'
import { textOfContent } from '../history.js'
import { attribute, type Span } from './spans.js'

/** A value that may have been written as JSON text. */
export function decoded(value: unknown): unknown {
  const parsed = typeof value === 'string' ? tryParse(value) : undefined
  return parsed === undefined ? value : parsed
}

/** Groups `<prefix>.<n>.<rest>` keys into one object for each n, keyed by the rest, in order of n. */
function indexed(entries: Iterable<[string, unknown]>, prefix: string): Fields[] {
  const groups = new Map<number, [string, unknown][]>()
  for (const [key, value] of entries) {
    const match = key.startsWith(prefix) && /^\.(\d+)\.(.+)$/.exec(key.slice(prefix.length))
    if (!match) continue
    // OpenInference repeats the kind of thing before each of its fields.
    const field = (match[2] ?? '').replace(/^(?:message|message_content|tool_call|tool)\./, '')
    groups.get(Number(match[1]))?.push([field, value]) ?? groups.set(Number(match[1]), [[field, value]])
  }
  return [...groups].sort(([a], [b]) => a - b).map(([, fields]) => Object.fromEntries(fields))
}

/** Flattened messages, put together again in OpenAI's shape. */
function flatMessages(span: Span, ...prefixes: string[]): Fields[] {
  const messages = prefixes.map((prefix) => indexed(span.attributes, prefix)).find((found) => found.length > 0) ?? []
  return messages.map((flat) => {
    const parts = indexed(Object.entries(flat), 'contents')
    const calls = indexed(Object.entries(flat), 'tool_calls').map((call) => ({
      id: call.id ?? null,
      type: 'function',
      function: {
        name: call.name ?? call['function.name'] ?? null,
        arguments: call.arguments ?? call['function.arguments'] ?? '',
      },
    }))
    return {
      role: flat.role ?? null,
      content: flat.content ?? (parts.length > 0 ? parts : null),
      ...(calls.length > 0 && { tool_calls: calls }),
      ...(flat.tool_call_id !== undefined && { tool_call_id: flat.tool_call_id }),
    }
  })
}

/** The request's messages; null if the span has none. */
export function messagesOf(span: Span): unknown[] | null {
  const whole = decoded(attribute(span, 'gen_ai.input.messages', 'ai.prompt.messages'))
  if (Array.isArray(whole)) return whole
  const flat = flatMessages(span, 'gen_ai.prompt', 'llm.input_messages')
  return flat.length > 0 ? flat : null
}

/** The tools that the request offered; null if the span names none. */
export function toolsOf(span: Span): unknown {
  const whole = decoded(attribute(span, 'gen_ai.tool.definitions', 'ai.prompt.tools'))
  if (whole !== null) return Array.isArray(whole) ? whole.map(decoded) : whole
  const flat = [
    ...indexed(span.attributes, 'llm.tools').map((tool) => decoded(tool.json_schema ?? null)),
    ...indexed(span.attributes, 'llm.request.functions'),
  ]
  return flat.length > 0 ? flat : null
}

const toolCall = (callId: unknown, name: unknown, args: unknown): Block => ({
  type: 'tool_call',
  call_id: id(callId),
  name: str(name) ?? 'unknown',
  arguments_raw: asText(args ?? ''),
})

function partBlock(part: Fields, source: string): Block {
  const text = str(part.content ?? part.text)
  if (part.type === 'text' || part.type === 'refusal') return { type: part.type, text: text ?? '' }
  if (part.type === 'reasoning') return { type: 'reasoning', text }
  if (part.type === 'server_tool_call')
    return { type: 'server_tool', name: str(part.name), raw: part.server_tool_call ?? part }
  if (part.type !== 'tool_call') return { type: 'other', raw: part }
  // Slicing keeps what parsing would lose, such as the digits of a long id.
  const sliced = typeof part.arguments === 'object' && part.arguments && rawSlice(source, ['arguments'])?.text
  return toolCall(part.id, part.name, sliced || part.arguments)
}

/** The first choice of the reply; null if the span carries no content. */
export function replyOf(span: Span): Block[] | null {
  const output = attribute(span, 'gen_ai.output.messages')
  const messages = decoded(output)
  if (Array.isArray(messages)) {
    const sources = rawMembers(rawSlice(str(output) ?? '', [0, 'parts'])?.text ?? '')
    const { parts, content } = asFields(messages[0])
    if (typeof content === 'string' && !parts) return [{ type: 'text', text: content }]
    return asList(parts).map((part, at) => partBlock(asFields(part), sources[at]?.text ?? ''))
  }
  const [flat] = flatMessages(span, 'gen_ai.completion', 'llm.output_messages')
  const sdkText = attribute(span, 'ai.response.text', 'ai.response.object', 'ai.result.text')
  const sdkCalls = decoded(attribute(span, 'ai.response.toolCalls', 'ai.result.toolCalls'))
  if (!flat && sdkText === null && !Array.isArray(sdkCalls)) return null
  const text = str(sdkText) ?? textOfContent(flat?.content)
  const calls = Array.isArray(sdkCalls)
    ? objects(sdkCalls).map((call) => toolCall(call.toolCallId, call.toolName, call.input ?? call.args))
    : objects(flat?.tool_calls).map((call) =>
        toolCall(call.id, asFields(call.function).name, asFields(call.function).arguments),
      )
  return text ? [{ type: 'text', text }, ...calls] : calls
}
