// JSON that `JSON.parse` alone cannot be trusted with: nested too deep to store, or cut off.

import { orUndefined } from '../../errors/or-undefined.js'
import { MAX_JSON_DEPTH, rawMembers, rawSlice, stringEnd } from '../../json/raw.js'

/** Leaves room for the levels that a decoder wraps around a provider's value. */
const KEPT_DEPTH = MAX_JSON_DEPTH - 10

/** Stands in for a value that nests too deep. */
export const TOO_DEEP = '{"$type":"too_deep"}'

/** Says that `TOO_DEEP` took a value's place. */
export const tooDeepWarning = (what: string): string =>
  `The ${what} nests deeper than ${KEPT_DEPTH} levels; what lies deeper is replaced by ${TOO_DEEP}.`

/** The text with `TOO_DEEP` in place of whatever nests too deep; the same string if nothing does. */
export function prune(json: string): string {
  if (json.length <= KEPT_DEPTH) return json
  let pruned = ''
  let copiedTo = 0
  let depth = 0
  for (let at = 0; at < json.length; at++) {
    const char = json[at]
    if (char === '"') at = stringEnd(json, at) - 1
    else if (char === '{' || char === '[') {
      if (++depth === KEPT_DEPTH + 1) pruned += json.slice(copiedTo, at) + TOO_DEEP
    } else if ((char === '}' || char === ']') && depth-- === KEPT_DEPTH + 1) copiedTo = at + 1
  }
  if (pruned === '') return json
  return depth > KEPT_DEPTH ? pruned : pruned + json.slice(copiedTo)
}

/** `JSON.parse` for pruned text, giving undefined if it is not JSON. */
export function parsePruned(json: string): unknown {
  return orUndefined(() => JSON.parse(json))
}

/**
 * Splits cut-off JSON into the part that can be kept and the text that would close it. A cut string value is kept;
 * a cut key, number or literal is not. Undefined if the text is not cut off.
 */
export function closeCutOff(json: string): { kept: string; closing: string } | undefined {
  const open: string[] = []
  let keptTo = 0
  let inKey = false
  let quote = ''
  for (let at = 0; at < json.length; at++) {
    const char = json[at]
    if (char === '"') {
      at = stringEnd(json, at) - 1
      if (at === json.length) {
        if (!inKey) [keptTo, quote] = [beforeCutEscape(json), '"']
        break
      }
      if (!inKey) keptTo = at + 1
    } else if (char === '{' || char === '[') {
      open.push(char === '{' ? '}' : ']')
      inKey = char === '{'
      keptTo = at + 1
    } else if (char === '}' || char === ']') {
      open.pop()
      if (open.length === 0) return undefined
      keptTo = at + 1
    } else if (char === ',') {
      inKey = open.at(-1) === '}'
      keptTo = at
    } else if (char === ':') inKey = false
  }
  return { kept: json.slice(0, keptTo), closing: quote + open.reverse().join('') }
}

/** Where a cut string ends once half an escape, and then half a surrogate pair, is dropped. */
function beforeCutEscape(json: string): number {
  let end = json.length
  for (const half of [/\\(u[\da-f]{0,3})?$/i, /\\ud[89ab][\da-f]{2}$/i]) {
    const start = end - (half.exec(json.slice(Math.max(0, end - 6), end))?.[0].length ?? 0)
    let before = start
    while (json[before - 1] === '\\') before--
    if ((start - before) % 2 === 0) end = start
  }
  return end
}

type JsonPath = readonly (string | number)[]

/** The exact text at `path`, or empty text if nothing is there. */
export const rawAt = (json: string, path: JsonPath): string => rawSlice(json, path)?.text ?? ''

/** Looks up exact text inside the elements of the array at `path`. The array is scanned once, on first use. */
export function rawElements(json: string, path: JsonPath): (index: number, ...inside: JsonPath) => string {
  let elements: { text: string }[] | undefined
  return (index, ...inside) => {
    elements ??= rawMembers(rawAt(json, path))
    return rawAt(elements[index]?.text ?? '', inside)
  }
}
