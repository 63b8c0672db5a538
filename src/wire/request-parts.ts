// What several protocols read from a request in the same way.

import { orUndefined } from '../errors/or-undefined.js'
import { asFields, asNumber, type Fields } from './fields.js'
import type { SentResult } from './protocol.js'

/** The system prompt of a protocol that keeps it among the messages: the first one's content, or a run of several. */
export function systemAmong(messages: readonly unknown[]): unknown {
  const found: Fields[] = []
  for (const message of messages) {
    const fields = asFields(message)
    if (fields.type === 'additional_tools') continue
    if (fields.role === 'system' || fields.role === 'developer') found.push(fields)
    else if (found.length > 0) break
  }
  return found.length > 1 ? found : (found[0]?.content ?? null)
}

/** The percent-decoded text that a pattern's first group matches in the path. */
export function pathPart(url: URL, pattern: RegExp): string | null {
  const part = pattern.exec(url.pathname)?.[1]
  return part === undefined ? null : (orUndefined(() => decodeURIComponent(part)) ?? part)
}

/** A tool result, before its place in the history is known. */
export type FoundResult = Omit<SentResult, 'message'>

/** Makes a protocol's `sentResults` from a function that finds the results in one message. */
export function resultFinder(resultsIn: (message: Fields) => FoundResult[]) {
  return (messages: readonly unknown[], from: number): SentResult[] => {
    const results: SentResult[] = []
    for (let message = Math.max(0, from); message < messages.length; message++) {
      for (const result of resultsIn(asFields(messages[message]))) results.push({ message, ...result })
    }
    return results
  }
}

/** A bare prompt as the one message of a history. */
export const userMessage = (content: unknown): Fields => ({ role: 'user', content })

/** The settings that most protocols spell alike, from a request's `body` or the `config` in it that holds them. */
export const usualSettings = (body: Fields, config = body) => ({
  temperature: asNumber(config.temperature),
  max_tokens: asNumber(config.max_tokens),
  seed: asNumber(config.seed),
  streamed: body.stream === true,
  continues: null,
})
