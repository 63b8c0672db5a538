// Finds where values stand in JSON text, which `JSON.parse` forgets. Every function here expects text
// that `JSON.parse` has accepted, and none recurses.
import { orUndefined } from '../errors/or-undefined.js'

/** Nesting beyond this is kept as text only, since `JSON.stringify` would overflow the stack on it. */
export const MAX_JSON_DEPTH = 500

/** A member of an object, or an element of an array, with its exact source text. */
export interface RawMember {
  key: string
  text: string
}

const QUOTE = 34
const BACKSLASH = 92
const COMMA = 44
const isSpace = (code: number): boolean => code === 32 || code === 10 || code === 13 || code === 9
const isOpen = (code: number): boolean => code === 123 || code === 91
const isClose = (code: number): boolean => code === 125 || code === 93

function skipSpace(json: string, from: number): number {
  let at = from
  while (isSpace(json.charCodeAt(at))) at++
  return at
}

/** Where the string that opens at `start` has ended; past the text's end if it is cut off. */
export function stringEnd(json: string, start: number): number {
  for (let at = json.indexOf('"', start + 1); at !== -1; at = json.indexOf('"', at + 1)) {
    let before = at - 1
    while (json.charCodeAt(before) === BACKSLASH) before--
    if ((at - before) % 2 === 1) return at + 1
  }
  return json.length + 1
}

function valueEnd(json: string, start: number): number {
  let depth = 0
  for (let at = start; at < json.length; at++) {
    const code = json.charCodeAt(at)
    if (code === QUOTE) at = stringEnd(json, at) - 1
    else if (isOpen(code)) depth++
    else if (depth === 0 && (code === COMMA || isClose(code) || isSpace(code))) return at
    else if (isClose(code)) depth--
  }
  return json.length
}

/** The members of an object or array in source order, doubled keys included. Other values have none. */
export function rawMembers(json: string): RawMember[] {
  const members: RawMember[] = []
  let at = skipSpace(json, 0)
  if (!isOpen(json.charCodeAt(at))) return members
  const keyed = json[at] === '{'
  at = skipSpace(json, at + 1)
  while (at < json.length && !isClose(json.charCodeAt(at))) {
    let key = String(members.length)
    if (keyed) {
      const keyEnd = stringEnd(json, at)
      key = JSON.parse(json.slice(at, keyEnd))
      at = skipSpace(json, skipSpace(json, keyEnd) + 1)
    }
    const end = valueEnd(json, at)
    members.push({ key, text: json.slice(at, end) })
    at = skipSpace(json, end)
    if (json.charCodeAt(at) !== COMMA) break
    at = skipSpace(json, at + 1)
  }
  return members
}

/** The exact text at `path`. As in `JSON.parse` the last of a doubled key wins; `doubled` says that one was met. */
export function rawSlice(
  json: string,
  path: readonly (string | number)[],
): { text: string; doubled: boolean } | undefined {
  let text = json.trim()
  let doubled = false
  for (const key of path) {
    const found = rawMembers(text).filter((member) => member.key === String(key))
    const last = found.at(-1)
    if (!last) return undefined
    doubled ||= found.length > 1
    text = last.text
  }
  return { text, doubled }
}

/** Whether the text nests deeper than `MAX_JSON_DEPTH`. Any text is safe to pass. */
export function isTooDeep(json: string): boolean {
  if (json.length <= MAX_JSON_DEPTH) return false
  let depth = 0
  for (let at = 0; at < json.length; at++) {
    const code = json.charCodeAt(at)
    if (code === QUOTE) at = stringEnd(json, at) - 1
    else if (isOpen(code) && ++depth > MAX_JSON_DEPTH) return true
    else if (isClose(code)) depth--
  }
  return false
}

/** `JSON.parse`, giving undefined for text that is not JSON or nests too deep. */
export function tryParse(json: string): unknown {
  return isTooDeep(json) ? undefined : orUndefined(() => JSON.parse(json))
}

/** Valid JSON text as a value in which integers past 2^53 are bigints, and so keep their digits. */
export function exactValue(json: string): unknown {
  const text = json.trim()
  const parsed: unknown = JSON.parse(text)
  if (!/\d{16}/.test(text)) return parsed
  if (/^-?\d+$/.test(text)) return Number.isSafeInteger(parsed) ? parsed : BigInt(text)
  if (Array.isArray(parsed)) return rawMembers(text).map((member) => exactValue(member.text))
  return isObject(parsed) ? Object.fromEntries(rawMembers(text).map((one) => [one.key, exactValue(one.text)])) : parsed
}

/** A tool call's `arguments_parsed`. Providers stream a call without arguments as empty text. */
export function parseArguments(raw: string): unknown {
  return raw.trim() === '' ? {} : (tryParse(raw) ?? null)
}

/** Whether a value is a JSON object. */
export function isObject(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value)
}

/** The value at a path of keys and indexes; undefined if there is none. Inherited fields do not count. */
export function valueAt(root: unknown, path: readonly (string | number)[]): unknown {
  const own = (inner: unknown, key: string | number): unknown =>
    typeof inner === 'object' && inner !== null && Object.hasOwn(inner, key) ? Reflect.get(inner, key) : undefined
  return path.reduce(own, root)
}

/** The value in a text that is JSON; anything else as it is. */
export const parsedIfJson = (value: unknown): unknown =>
  typeof value === 'string' ? (tryParse(value) ?? value) : value

/** Some of an object's fields. */
export function pick<From, Key extends keyof From>(from: From, keys: readonly Key[]): Pick<From, Key> {
  return Object.fromEntries(keys.map((key) => [key, from[key]])) as Pick<From, Key>
}
