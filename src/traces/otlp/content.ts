// Requests and replies, as each dialect writes them on a model span.
import { isObject, rawMembers, rawSlice, tryParse } from '../../json/raw.js'
import type { Block } from '../../record/schema.js'
import { asText } from '../../text/format.js'
import { asFields, asList, type Fields } from '../../wire/fields.js'
import { id, num, objects, str } from '../fields.js'
import { messageBlocks } from '../files/message-blocks.js'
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
    // OpenAI's older API has one `function_call` in place of a list.
    const single = {
      name: flat.function_call_name ?? flat['function_call.name'],
      arguments: flat.function_call_arguments_json ?? flat['function_call.arguments'],
    }
    const listed = indexed(Object.entries(flat), 'tool_calls')
    const calls = (listed.length === 0 && single.name ? [single] : listed).map((call: Fields) => ({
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
  // Some writers leave a part in the provider's own shape.
  if (part.type !== 'tool_call') {
    const [block] = part.type === 'function_call' ? messageBlocks(part) : messageBlocks({ content: [part] })
    return block?.type === 'tool_call' ? block : { type: 'other', raw: part }
  }
  // Slicing keeps what parsing would lose, such as the digits of a long id.
  const sliced = typeof part.arguments === 'object' && part.arguments && rawSlice(source, ['arguments'])?.text
  return toolCall(part.id, part.name, sliced || part.arguments)
}

function messageReply(message: Fields, source: string): Block[] {
  if (!message.parts) return messageBlocks(isObject(message.message) ? message.message : message)
  const sources = rawMembers(rawSlice(source, ['parts'])?.text ?? '')
  return asList(message.parts).map((part, at) => partBlock(asFields(part), sources[at]?.text ?? ''))
}

function flatReply({ role, content, tool_calls }: Fields): Block[] {
  const text = textOfContent(content)
  const calls = objects(tool_calls).map((call) =>
    toolCall(call.id, asFields(call.function).name, asFields(call.function).arguments),
  )
  return text ? [{ type: role === 'thinking' ? 'reasoning' : 'text', text }, ...calls] : calls
}

/** Several messages are choices if the request asked for several. Otherwise they are the items of one reply. */
function joined(span: Span, [first = [], ...later]: Block[][]): Block[] {
  const parameters = asFields(decoded(attribute(span, 'llm.invocation_parameters')))
  if ((num(attribute(span, 'gen_ai.request.choice.count') ?? parameters.n) ?? 1) > 1) return first
  const blocks = [...first]
  for (const item of later) {
    // Not every writer records the number of choices, so a second text may be another answer.
    const hasText = blocks.some(({ type }) => type === 'text')
    blocks.push(...item.filter(({ type }) => type !== 'text' || !hasText))
  }
  return blocks
}

/** The reply; null if the span carries no content. */
export function replyOf(span: Span): Block[] | null {
  const output = attribute(span, 'gen_ai.output.messages')
  const messages = decoded(output)
  if (Array.isArray(messages)) {
    const sources = rawMembers(str(output) ?? '')
    return joined(
      span,
      messages.map((message, at) => messageReply(asFields(decoded(message)), sources[at]?.text ?? '')),
    )
  }
  const sdkText = attribute(span, 'ai.response.text', 'ai.response.object', 'ai.result.text')
  const sdkCalls = decoded(attribute(span, 'ai.response.toolCalls', 'ai.result.toolCalls'))
  if (sdkText !== null || Array.isArray(sdkCalls)) {
    const text = str(sdkText)
    const calls = objects(sdkCalls).map((call) => toolCall(call.toolCallId, call.toolName, call.input ?? call.args))
    return text ? [{ type: 'text', text }, ...calls] : calls
  }
  const flat = flatMessages(span, 'gen_ai.completion', 'llm.output_messages')
  // With content capture off, some writers still give each message's role or finish reason.
  const isCaptured = [...flat, ...objects(messagesOf(span))].some((one) => one.content !== null || one.tool_calls)
  return flat.length > 0 && isCaptured ? joined(span, flat.map(flatReply)) : null
}

/** Whether a limit on the length or the number of attributes may have taken tool calls out of the span's reply. */
export function isReplyCut(span: Span): boolean {
  const whole = attribute(span, 'gen_ai.output.messages', 'ai.response.toolCalls', 'ai.result.toolCalls')
  if (whole !== null) return !Array.isArray(decoded(whole))
  return span.dropped > 0 && [...span.attributes.keys()].some((key) => /^(?:llm|gen_ai)\./.test(key))
}
