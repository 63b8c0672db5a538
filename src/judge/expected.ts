// Compares an agent's answer with a case's `expected`. A table can only spell a number, a list or an object as text.
import { isDeepStrictEqual } from 'node:util'
import { UserError } from '../errors/user-error.js'
import { isObject } from '../json/raw.js'
import { answerOf, type FinalAnswer, jsonIn, kindOf } from '../record/answer.js'
import type { RunRecord } from '../record/schema.js'
import { fromStorable } from '../record/storable.js'
import { dataOf, dataText } from '../record/stored-data.js'
import { shorten } from '../text/format.js'
import { normalData, normalText, withHiddenShown } from '../text/forms.js'
import { mentions } from './find-value.js'
import type { Grade } from './types.js'

const quoted = (value: unknown): string =>
  withHiddenShown(shorten(typeof value === 'string' ? JSON.stringify(value) : dataText(value), 400))
const differs = (expected: unknown, got: unknown): Grade => ({
  pass: false,
  evidence: `Expected ${quoted(expected)}, got ${quoted(got)}.`,
})

/** The value that a table's cell spells. Spreadsheets write `TRUE` and `FALSE`. */
function spelled(expected: unknown): unknown {
  if (typeof expected !== 'string') return expected
  const value = jsonIn(/^\s*(?:true|false)\s*$/i.test(expected) ? expected.toLowerCase() : expected)
  return value === undefined ? expected : value
}

/**
 * Whether the agent returned a value of the kind that is expected, which is then its answer whatever its model said.
 * An object with none of the expected fields is a wrapper, and says nothing of them.
 */
function returnsKind({ value }: FinalAnswer, expected: unknown): boolean {
  const wanted = spelled(expected)
  if (isObject(value) && isObject(wanted)) return Object.keys(wanted).some((key) => key in value)
  return kindOf(value) === kindOf(wanted)
}

// Through JSON, so that neither -0 nor an object's realm makes a difference.
const same = (a: unknown, b: unknown): boolean =>
  isDeepStrictEqual(...([a, b].map((one) => normalData(jsonIn(dataText([one])))) as [unknown, unknown]))

/** Whether `value` has each field of `part`, at its top or deeper. */
function hasFields(value: unknown, part: Record<string, unknown>): boolean {
  if (typeof value !== 'object' || value === null) return false
  const has = ([key, field]: [string, unknown]): boolean =>
    Object.hasOwn(value, key) && same(Reflect.get(value, key), field)
  return Object.entries(part).every(has) || Object.values(value).some((inner) => hasFields(inner, part))
}

/** Each string and number inside a value. Its JSON text would escape quotes and run numbers together. */
function textsIn(value: unknown): string[] {
  if (value === undefined) return []
  return typeof value === 'object' && value !== null ? Object.values(value).flatMap(textsIn) : [String(value)]
}

const isCitation = (expected: unknown): boolean => typeof expected === 'string' && /^\[\d+\]$/.test(expected)

/** Where the agent returned an object with a `reply` or an `answer`, its model's text is only a draft. */
function givenText({ value, text }: FinalAnswer): string {
  const namesAnswer = isObject(value) && (value.reply ?? value.answer ?? null) !== null
  return namesAnswer ? dataText(value) : (text ?? '').trim()
}

/** Each way to compare, by the name of its `mode`. */
export const MODES = {
  exact(answer: FinalAnswer, expected: unknown): Grade {
    const output = returnsKind(answer, expected) ? dataText(answer.value) : givenText(answer)
    const wanted = dataText(expected).trim()
    const fits = (text: string): boolean => normalText(text.trim()) === normalText(wanted)
    return [output, ...answer.replies].some(fits) || differs(wanted, output)
  },
  contains(answer: FinalAnswer, expected: unknown): Grade {
    const cell = spelled(expected)
    const wanted =
      typeof cell === 'object' && cell !== null && !isCitation(expected) ? [cell].flat(Infinity) : [expected]
    if (wanted.length === 0 || wanted.some((part) => part === null || /^(?:\s*|\{\})$/.test(dataText(part))))
      throw new UserError('`expected` is empty, which any output contains.')
    const lacks = (part: unknown): boolean => {
      const ofKind = returnsKind(answer, part) || (Array.isArray(answer.value) && Array.isArray(cell))
      const text = ofKind ? dataText(answer.value) : givenText(answer)
      if (isObject(part)) return !hasFields(jsonIn(text), part) && !mentions(text, dataText(part))
      return ![text, ...textsIn(jsonIn(text)), ...answer.replies].some((one) => mentions(one, part as string))
    }
    const missing = wanted.filter(lacks)
    const found = quoted(givenText(answer))
    return (
      missing.length === 0 || { pass: false, evidence: `The output lacks ${missing.map(quoted).join(', ')}: ${found}` }
    )
  },
  json(answer: FinalAnswer, expected: unknown): Grade {
    const wanted = spelled(expected)
    const text = (answer.text ?? '').trim()
    const said = spelled(text)
    const { value, isPlain } = answer
    if (value !== undefined && (isPlain || returnsKind(answer, wanted)))
      return same(value, wanted) || differs(wanted, value)
    if (said !== text) return same(said, wanted) || differs(wanted, said)
    return { pass: false, evidence: `The output is not JSON: ${quoted(text)}` }
  },
}

/** Compares by `mode`. Without one, text goes by `exact`, unless it spells a list, an object or what was returned. */
export function matchExpected(record: RunRecord, mode: keyof typeof MODES | undefined): Grade {
  if (record.expected === null) throw new UserError('The case has no `expected` to match.')
  const [answer, expected] = [answerOf(record), dataOf(record.expected)]
  if (mode) return MODES[mode](answer, expected)
  if (typeof expected !== 'string') return MODES.json(answer, expected)
  const asText = MODES.exact(answer, expected)
  const spellsData = ['list', 'object'].includes(kindOf(spelled(expected))) || returnsKind(answer, expected)
  return asText === true || !spellsData ? asText : MODES.json(answer, expected)
}

/** The `output` for a scorer: what the agent returned, in the form that `expected` has, or else its message. */
export function scorerOutput(record: RunRecord): unknown {
  const answer = answerOf(record)
  const { expected, output } = record
  if (typeof expected === 'string') return returnsKind(answer, expected) ? dataText(answer.value) : answer.text
  return expected !== null && kindOf(answer.value) === kindOf(dataOf(expected)) ? fromStorable(output) : answer.text
}
