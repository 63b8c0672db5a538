// Reads text as the number, boolean, list or object that a schema wants. What could mean two things is refused.

import { isUserError, UserError } from '../errors/user-error.js'
import { oneLine } from '../text/format.js'
import { parseJson } from './json.js'
import { numberOrText } from './source.js'

/** A value, or why the text gives none. */
export type Reading = { value: unknown } | { problem: string }

/** The types that text can be read as. */
export type Wanted = 'number' | 'bigint' | 'boolean' | 'array' | 'object'

const PLAIN = /^[+-]?(?:\d+(?:\.\d*)?|\.\d+)(?:e[+-]?\d+)?$/i
const GROUPED = /^([+-]?[1-9]\d{0,2}([,. '’])\d{3}(?:\2\d{3})*)(?:(?!\2)[.,](\d+))?$/
// Spreadsheets write booleans in the language of their menus.
const TRUE = /^(?:true|t|yes|y|on|1|wahr|vrai|verdadero|verdadeiro|vero|waar)$/i
const FALSE = /^(?:false|f|no|n|off|0|falsch|faux|falso|onwaar)$/i

/** `text` as the wanted type. `decimalComma` says that `1.234` may be a whole number. */
export function readAs(wanted: Wanted, written: string, decimalComma = false): Reading {
  const text = written.trim()
  const refuse = (problem: string) => ({ problem: `"${oneLine(text, 40)}" ${problem}` })
  if (wanted === 'boolean') {
    return TRUE.test(text) || FALSE.test(text) ? { value: TRUE.test(text) } : refuse('is not true or false.')
  }
  if (wanted === 'bigint') return /^[+-]?\d+$/.test(text) ? { value: BigInt(text) } : refuse('is not a whole number.')
  if (wanted === 'object') return text.startsWith('{') ? readJson(text) : refuse('is not an object. Write it as JSON.')
  if (wanted === 'array') {
    if (text.startsWith('[')) return readJson(text)
    if (/^-?\d+,\d+$|^-?\d{1,3}(?:,\d{3})+(?:\.\d+)?$/.test(text)) {
      return refuse('may be one number or several. Write a JSON list, or put a space after each comma.')
    }
    const separator = ['\n', ';', '|'].find((char) => text.includes(char)) ?? ','
    return { value: text.split(separator).flatMap((item) => item.trim() || []) }
  }

  const spelled = text.replace('−', '-').replace(/\s/g, ' ')
  const [, whole, mark, fraction] = /^([+-]?[1-9]\d{0,2})([.,])(\d{3})$/.exec(spelled) ?? []
  if (mark === ',' || (mark === '.' && decimalComma)) {
    return refuse(
      `is ambiguous: "${mark}" may mark thousands or decimals. Write ${whole}${fraction} or ${whole}.${fraction}0.`,
    )
  }
  const grouped = PLAIN.test(spelled) ? null : GROUPED.exec(spelled)
  const plain = grouped ? `${grouped[1]?.replace(/[,. '’]/g, '')}.${grouped[3] ?? 0}` : spelled.replace(',', '.')
  if (!PLAIN.test(plain)) return refuse('is not a number. Write digits only, such as 1234.5.')
  const value = numberOrText(plain)
  return typeof value === 'number'
    ? { value }
    : refuse('is too big for a number. Use a string or bigint in the schema.')
}

/** The type that `text` looks like, for a schema that does not say what it wants. */
export function looksLike(text: string): Wanted {
  const first = text.trim().charAt(0)
  return first === '[' ? 'array' : first === '{' ? 'object' : /[\d+.-]/.test(first) ? 'number' : 'boolean'
}

/** Tags from `a, b`, `a; b`, `a|b`, one a line, or a list as JSON or Python prints it. */
export function splitTags(text: string): string[] {
  const list = /^\s*\[(.*)\]\s*$/s.exec(text)?.[1]
  const json = list === undefined ? undefined : readJson(text)
  if (json && 'value' in json && Array.isArray(json.value)) return json.value.map(String)
  return (list ?? text).split(/[,;|\n]/).flatMap((tag) => tag.trim().replace(/^(['"])(.*)\1$/, '$2') || [])
}

function readJson(text: string): Reading {
  try {
    const [first, second] = parseJson(text, (_, problem) => new UserError(problem))
    return second ? { problem: 'holds more than one JSON value. Put them in a list.' } : { value: first?.value }
  } catch (error) {
    if (isUserError(error)) return { problem: error.message }
    throw error
  }
}
