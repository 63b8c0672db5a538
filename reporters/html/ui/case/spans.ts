import { rawMembers, tryParse } from '../../../../src/json/raw.js'
import type { TextSpan } from '../text.js'

type SpanPath = readonly (string | number)[]

/** What stands before a member's value: a bracket or comma, and in an object the key. */
const BEFORE_ELEMENT = /\s*[[,]\s*/y
const BEFORE_FIELD = /\s*[{,]\s*"[^"\\]*(?:\\.[^"\\]*)*"\s*:\s*/y

function find(json: string, offset: number, paths: readonly SpanPath[]): TextSpan[] {
  if (paths.some((path) => path.length === 0)) return [[offset, offset + json.length]]
  const byKey = new Map<string, SpanPath[]>()
  for (const [key, ...rest] of paths) if (!byKey.get(String(key))?.push(rest)) byKey.set(String(key), [rest])
  const before = json.trimStart().startsWith('{') ? BEFORE_FIELD : BEFORE_ELEMENT
  let at = 0
  return rawMembers(json).flatMap(({ key, text }) => {
    before.lastIndex = at
    const start = at + (before.exec(json)?.[0].length ?? 0)
    at = start + text.length
    const inner = byKey.get(key)
    return inner ? find(text, offset + start, inner) : []
  })
}

/** Where the values at `paths` stand in JSON text, in order. Every copy of a doubled key is found. */
export function spansAt(json: string, paths: readonly SpanPath[]): TextSpan[] {
  if (paths.length === 0) return []
  return tryParse(json) === undefined ? [[0, json.length]] : find(json, 0, paths)
}
