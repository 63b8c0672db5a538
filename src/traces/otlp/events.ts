// Some instrumentations send a call's content as events, on its span or as log records. Here they become the
// attributes that other instrumentations write.
import { isObject } from '../../json/raw.js'
import { asFields, type Fields } from '../../wire/fields.js'
import { objects } from '../fields.js'
import { decoded } from './content.js'
import type { Span } from './spans.js'

const MESSAGE = /^gen_ai\.(system|user|assistant|tool)\.message$/

/** Only a list is decoded, since a user's text may happen to be JSON. */
function listOrText(content: unknown): unknown {
  const list = decoded(content)
  return Array.isArray(list) && list.every(isObject) ? list : content
}

/** The message of a `gen_ai.choice`; undefined if it cannot be read. Strands gives only its content. */
function chosen({ message, tool_calls }: Fields): Fields | undefined {
  const given = decoded(message)
  if (Array.isArray(given)) return { content: given }
  return isObject(given) ? { tool_calls, ...given } : undefined
}

/** The span, with what its events say of the request and the reply. */
export function withEventContent(span: Span): Span {
  // Pydantic AI keeps its events in an attribute.
  const events = [...span.events, ...objects(decoded(span.attributes.get('events')))].map(
    // Semantic Kernel wraps an event's body.
    (event): Fields => ({ ...event, ...asFields(decoded(event['gen_ai.event.content'])) }),
  )
  if (events.length === 0) return span
  const asked = events.flatMap(({ 'event.name': name, content, tool_calls, id }) => {
    const role = MESSAGE.exec(String(name))?.[1]
    return role ? { role, content: listOrText(content), tool_calls, tool_call_id: id } : []
  })
  const choices = events.filter((event) => event['event.name'] === 'gen_ai.choice')
  const replies = choices.map(chosen)
  const found = new Map<string, unknown>()
  // With content capture off, the events are still sent, without texts and arguments.
  if (asked.some(({ content }) => content)) found.set('gen_ai.input.messages', asked)
  if (replies.includes(undefined)) found.set('gen_ai.output.messages', 'unreadable')
  else if (replies.length > 0 && (found.size > 0 || replies.some((reply) => reply?.content)))
    found.set('gen_ai.output.messages', replies)
  if (choices[0]?.finish_reason) found.set('gen_ai.response.finish_reasons', [choices[0].finish_reason])
  for (const [key, value] of events.flatMap(Object.entries)) {
    const older = { 'gen_ai.prompt': 'gen_ai.input.messages', 'gen_ai.completion': 'gen_ai.output.messages' }[key]
    if (older ? Array.isArray(decoded(value)) : /^gen_ai\.(?:\w+\.messages|system_instructions)$/.test(key))
      found.set(older ?? key, value)
  }
  return { ...span, attributes: new Map([...found, ...span.attributes]) }
}
