import { asFields, asList } from '../wire/fields.js'
import { type ReadMessage, readMessages, systemText } from '../wire/messages.js'

/** A request's history as text, with an entry for every message, so that turns can be counted. */
export function readHistory(messages: unknown, system?: unknown): ReadMessage[] {
  const history = asList(messages).flatMap((message): ReadMessage[] => {
    const read = readMessages([message])
    if (read.length > 0) return read
    // No text: tool calls, reasoning or a reference to a stored item. In Responses those have no role.
    const { role = 'assistant' } = asFields(message)
    return [{ role: role === 'assistant' || role === 'model' ? 'assistant' : 'user', text: '' }]
  })
  return [{ role: 'system', text: systemText(system) ?? '' }, ...history]
}

/** What a script wants to know of a history. Assistant messages in a row are one turn. */
export function summarize(history: readonly ReadMessage[]) {
  const texts = (role: ReadMessage['role']) => history.filter((each) => each.role === role).map((each) => each.text)
  const said = texts('user').filter(Boolean)
  return {
    turn: history.filter(({ role }, at) => role === 'assistant' && history[at - 1]?.role !== role).length,
    system: texts('system').filter(Boolean).join('\n'),
    input: said[0] ?? '',
    lastUser: said.at(-1) ?? '',
    toolResults: texts('tool'),
  }
}
