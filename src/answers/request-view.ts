// What replay compares: a request without its host, its credentials and the parts that the user calls volatile.

import { isObject } from '../json/raw.js'
import type { LlmCall } from '../record/schema.js'
import { asStored } from '../store/write.js'
import { oneLine } from '../text/format.js'

function without(value: unknown, [key, ...rest]: string[]): unknown {
  if (typeof value !== 'object' || value === null) return value
  const entries = Object.entries(value).flatMap(([name, inner]): [string, unknown][] => {
    if (key !== '*' && key !== name) return [[name, inner]]
    return rest.length === 0 ? [] : [[name, without(inner, rest)]]
  })
  return Array.isArray(value) ? entries.map(([, inner]) => inner) : Object.fromEntries(entries)
}

/** A request as text. Two requests are the same to replay when their texts are. */
export function requestText(call: LlmCall, ignore: readonly (string | RegExp)[]): string {
  const url = URL.parse(call.url ?? '')
  let view: unknown = {
    endpoint: url && url.pathname + url.search,
    model: call.requested_model,
    system: call.system,
    tools: call.tools,
    ...call.settings,
    messages: call.request_messages,
  }
  const patterns: RegExp[] = []
  for (const part of ignore) {
    if (typeof part === 'string') view = without(view, part.replace(/\[(\w+|\*)\]/g, '.$1').split('.'))
    else patterns.push(new RegExp(part.source, `${part.flags.replace(/[gy]/g, '')}g`))
  }
  const blank = (_: string, value: unknown): unknown =>
    typeof value === 'string' ? patterns.reduce((text, pattern) => text.replace(pattern, ''), value) : value
  // Stored requests have had credentials taken out.
  return asStored(JSON.stringify(view, patterns.length > 0 ? blank : undefined))
}

/** The first place where two request texts differ, and what each has there. */
export function firstDifference(recorded: string, sent: string): string {
  let [was, is]: unknown[] = [JSON.parse(recorded), JSON.parse(sent)]
  let path = ''
  while ((isObject(was) && isObject(is)) || (Array.isArray(was) && Array.isArray(is))) {
    const [before, after] = [new Map(Object.entries(was)), new Map(Object.entries(is))]
    const key = [...before.keys(), ...after.keys()].find(
      (name) => JSON.stringify(before.get(name)) !== JSON.stringify(after.get(name)),
    )
    if (key === undefined) return `${path || 'the top level'}, whose keys are in another order`
    path += Array.isArray(was) ? `[${key}]` : `${path && '.'}${key}`
    ;[was, is] = [before.get(key), after.get(key)]
  }
  const [before, after] = [JSON.stringify(was) ?? '(absent)', JSON.stringify(is) ?? '(absent)']
  let same = 0
  while (same < before.length && before[same] === after[same]) same++
  const excerpt = (text: string): string => oneLine(same > 40 ? `…${text.slice(same - 40)}` : text)
  return `${path}\n  recorded: ${excerpt(before)}\n  sent:     ${excerpt(after)}`
}
