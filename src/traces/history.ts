// What a model call's request says about the run. Messages come in the shape of the GenAI conventions (`parts`),
// Gemini, the AI SDK, Anthropic or Bedrock, or OpenAI and Agency (`role: "tool"`, or Responses items).

import { groupBy } from '../json/maps.js'
import type { LlmCall, ToolCall } from '../record/schema.js'
import { asFields, asList, type Fields } from '../wire/fields.js'
import { readMessages } from '../wire/messages.js'
import { id, objects, str } from './fields.js'

interface Sent {
  callId: string | null
  content: unknown
}

/** The text of a string, or of the text parts in a list; null if there is none. */
export function textOfContent(content: unknown): string | null {
  if (typeof content === 'string') return content
  const texts = objects(content).flatMap((part) => (part.type === 'text' && str(part.text ?? part.content)) || [])
  return texts.length > 0 ? texts.join('\n') : null
}

/** The text of the last user message that has any. */
export function lastUserText(messages: unknown): string | null {
  return readMessages(asList(messages)).findLast(({ role }) => role === 'user')?.text ?? null
}

function sentIn(message: Fields): Sent[] {
  const parts = objects(message.parts ?? message.content).flatMap((part): Sent[] => {
    if (part.type === 'tool_call_response') return [{ callId: id(part.id), content: part.response ?? part.result }]
    if (part.type === 'tool_result') return [{ callId: id(part.tool_use_id), content: part.content }]
    const {
      toolUseId,
      content,
      id: callId,
      response,
    } = asFields(part.toolResult ?? part.functionResponse ?? part.function_response)
    if (content || response) return [{ callId: id(toolUseId ?? callId), content: content ?? response }]
    if (part.type !== 'tool-result') return []
    return [{ callId: id(part.toolCallId), content: part.result ?? asFields(part.output).value ?? part.output }]
  })
  if (str(message.type)?.endsWith('_call_output')) return [{ callId: id(message.call_id), content: message.output }]
  if (parts.length > 0 || (message.role !== 'tool' && message.role !== 'function')) return parts
  return [{ callId: id(message.tool_call_id), content: message.content ?? textOfContent(message.parts) }]
}

/** Sets `result_sent` and `result_seen_by` from the requests, and the result itself where nothing else gave it. */
export function linkResults(llmCalls: readonly LlmCall[], toolCalls: readonly ToolCall[]): void {
  const askedBy = groupBy(toolCalls, (call) => call.llm_call)
  const byId = new Map((askedBy.get(null) ?? []).map((call) => [call.call_id, call]))
  const latest = new Map<string | null, ToolCall[]>()
  for (const [index, { request_messages, thread_id }] of llmCalls.entries()) {
    const messages = asList(request_messages).map(asFields)
    // Results before the last reply were seen by an earlier call, and some providers reuse their ids.
    const sent = messages
      .slice(messages.findLastIndex(({ role }) => role === 'assistant' || role === 'model') + 1)
      .flatMap(sentIn)
    const waiting = latest.get(thread_id) ?? []
    for (const [at, { callId, content }] of sent.entries()) {
      // Without ids, only one result for each call of the last reply says which is whose.
      const call = callId === null ? sent.length === waiting.length && waiting[at] : byId.get(callId)
      if (!call || call.result_seen_by !== null) continue
      call.result_seen_by = index
      call.result_sent = content ?? null
      if (call.error === null) call.result_raw ??= call.result_sent
      call.completed = true
    }
    const asked = askedBy.get(index) ?? []
    if (asked.length > 0) latest.set(thread_id, asked)
    for (const call of asked) byId.set(call.call_id, call)
  }
}

/** The ids of the results that a request added to the history, and whose calls the trace lacks. */
export function unmatchedResults(llmCalls: readonly LlmCall[], toolCalls: readonly ToolCall[]): string[] {
  const known = new Set(toolCalls.map((call) => call.call_id))
  if (known.has(null)) return []
  const begun = new Set<string>()
  return llmCalls.flatMap(({ request_messages }) => {
    const ids = objects(request_messages)
      .flatMap(sentIn)
      .flatMap(({ callId }) => (callId === null || known.has(callId) ? [] : callId))
    for (const callId of ids) known.add(callId)
    // The first request of each history may hold the results of earlier traces.
    const opening = JSON.stringify(request_messages?.[0] ?? null)
    const isFirst = !begun.has(opening)
    begun.add(opening)
    return isFirst ? [] : ids
  })
}
