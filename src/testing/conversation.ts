import { isObject } from '../record/raw-json.js'

/** One step of a history, in no protocol's shape. */
export interface Message {
  role: 'system' | 'user' | 'assistant' | 'tool'
  text: string
}

/** The objects in a value that should be a list. */
export function objects(value: unknown): Record<string, unknown>[] {
  return Array.isArray(value) ? value.filter(isObject) : []
}

/** The text of a string, or of a list of parts. */
export function textOf(content: unknown): string {
  if (typeof content === 'string') return content
  return objects(content)
    .flatMap((part) => (typeof part.text === 'string' ? [part.text] : []))
    .join('\n')
}

/** Reads a message of the `{ role, content }` kind. */
export function plainMessage(role: unknown, content: unknown): Message {
  const text = textOf(content)
  if (role === 'system' || role === 'developer') return { role: 'system', text }
  if (role === 'assistant' || role === 'model') return { role: 'assistant', text }
  return { role: role === 'tool' || role === 'function' ? 'tool' : 'user', text }
}

/** Reads a message whose parts may be tool results; `resultOf` gives the text of those that are. */
export function mixedMessage(
  role: unknown,
  content: unknown,
  resultOf: (part: Record<string, unknown>) => string | undefined,
): Message[] {
  const results = objects(content).flatMap((part) => resultOf(part) ?? [])
  const message = plainMessage(role, content)
  return [
    ...results.map((text): Message => ({ role: 'tool', text })),
    ...(results.length && !message.text ? [] : [message]),
  ]
}

/** What a script wants to know of a history. Assistant messages in a row are one turn. */
export function summarize(history: readonly Message[]) {
  const texts = (role: Message['role']) => history.filter((each) => each.role === role).map((each) => each.text)
  const said = texts('user').filter(Boolean)
  return {
    turn: history.filter(({ role }, at) => role === 'assistant' && history[at - 1]?.role !== role).length,
    system: texts('system').filter(Boolean).join('\n'),
    input: said[0] ?? '',
    lastUser: said.at(-1) ?? '',
    toolResults: texts('tool'),
  }
}
