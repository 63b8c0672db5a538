// What replay compares: a request without its host, its credentials and the parts that the user calls volatile.

import { stableRequest } from '../coding-agents/stable.js'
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

const CALL_ID = /^(?:call_id|tool_call_id|tool_use_id|toolCallId|toolUseId|approvalId)$/
const HOLDS_CALL = /^(?:tool_calls|function_?(?:[cC]all|[rR]esponse))$/
/** A tool's arguments and result are the user's data, in which an id means something. */
const DATA = /^(?:input|args|arguments|parameters|response|result|output|outputs|json)$/

/**
 * Messages with each id of a tool call replaced by its number. Where a provider gives a call no id, or none that
 * suits the next provider, SDKs make one up at random. What counts is which result belongs to which call.
 */
function withNumberedIds(messages: unknown): unknown {
  const numbers = new Map<string, string>()
  const visit = (value: unknown, parent: string): unknown => {
    if (Array.isArray(value)) return value.map((item) => visit(item, parent))
    if (!isObject(value)) return value
    const isCall = HOLDS_CALL.test(parent) || /^(?:tool_use|function_call(?:_output)?)$/.test(String(value.type))
    // The spread keeps a key named `__proto__`, which can then be assigned like any other.
    const copy = { ...value }
    for (const [key, inner] of Object.entries(value)) {
      if (typeof inner === 'object') copy[key] = DATA.test(key) ? inner : visit(inner, key)
      else if (typeof inner === 'string' && (CALL_ID.test(key) || (key === 'id' && (isCall || 'role' in value)))) {
        if (!numbers.has(inner)) numbers.set(inner, `#${numbers.size + 1}`)
        copy[key] = numbers.get(inner)
      }
    }
    return copy
  }
  return visit(messages, '')
}

/** Settings that cannot change an answer, and that SDKs fill with a random key or with their own version. */
function stableSettings(settings: LlmCall['settings']): object {
  const { prompt_cache_key: _key, headers: _headers, ...stable } = settings ?? {}
  if (isObject(stable.metadata) && 'user_id' in stable.metadata) stable.metadata = { ...stable.metadata, user_id: null }
  return stable
}

/**
 * A line of a stack trace, in JSON text, that is not in the user's code. LangChain sends the model the stack of an
 * invalid call, which differs between machines, and between a live reply and a replayed one.
 */
const LIBRARY_FRAME = /\\n {4}at (?:[^"\\]|\\\\){0,400}?(?:node_modules|node:|\(index |<anonymous>\))(?:[^"\\]|\\\\)*/g

/** A request as text. Two requests are the same to replay when their texts are. */
export function requestText(call: LlmCall, ignore: readonly (string | RegExp)[]): string {
  const url = URL.parse(call.url ?? '')
  const { system, tools, settings, request_messages } = stableRequest(call)
  const view = {
    endpoint: url && url.pathname + url.search,
    model: call.requested_model,
    system,
    tools,
    ...stableSettings(settings),
    messages: withNumberedIds(request_messages),
  }
  return comparedText(view, ignore).replace(LIBRARY_FRAME, '')
}

/** A value as text, without the paths and patterns that are to be ignored. */
export function comparedText(value: unknown, ignore: readonly (string | RegExp)[]): string {
  let view = value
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
  if (typeof was === 'string' && typeof is === 'string' && (was + is).includes('\n')) {
    const [wasLines, isLines] = [was.split('\n'), is.split('\n')]
    let line = 0
    while (line < wasLines.length && wasLines[line] === isLines[line]) line++
    path += `, line ${line + 1}`
    ;[was, is] = [wasLines[line], isLines[line]]
  }
  const [before, after] = [JSON.stringify(was) ?? '(absent)', JSON.stringify(is) ?? '(absent)']
  let same = 0
  while (same < before.length && before[same] === after[same]) same++
  const excerpt = (text: string): string => oneLine(same > 40 && text.length > 100 ? `…${text.slice(same - 40)}` : text)
  return `${path || 'the top level'}\n  recorded: ${excerpt(before)}\n  sent:     ${excerpt(after)}`
}
