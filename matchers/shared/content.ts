import { types } from 'node:util'
import { UserError } from '../../src/errors/user-error.js'
import { isObject } from '../../src/json/raw.js'
import { jsonIn } from '../../src/record/answer.js'
import { dataText } from '../../src/record/stored-data.js'
import { listOfFew, oneLine } from '../../src/text/format.js'
import { normalData, normalText } from '../../src/text/forms.js'
import { refuse } from './arguments.js'
import { equals, equalsAnyForm, isAsymmetric, isStandardSchema, type StandardSchema } from './equals.js'
import type { Outcome } from './finding.js'
import { show } from './show.js'

/** A test of some text, and how to print it. */
export interface Content {
  /** `name` is what a message calls the text. */
  judge(text: string, name: string): Outcome
  label(): string
}

/** Reads text to be contained, a pattern, or a schema or value for JSON. */
export function readContent(expected: unknown, what: string): Content {
  const valid = typeof expected === 'object' ? expected !== null : isStandardSchema(expected)
  if (typeof expected === 'string' ? expected === '' : !valid) {
    refuse(what, 'some text, a pattern, a schema or a JSON object', expected)
  }
  return {
    judge: (text, name) => {
      const problem = problemWith(text, expected)
      return { pass: problem === undefined, found: () => `${name} is ${show(text, 400)}${problem ?? ''}` }
    },
    label: () => `${typeof expected === 'string' ? 'contains' : 'matches'} ${show(expected)}`,
  }
}

/** Undefined if the text fits; otherwise what there is to add to showing it. */
function problemWith(text: string, expected: unknown): string | undefined {
  if (typeof expected === 'string') return normalText(text).includes(normalText(expected)) ? undefined : ''
  const texts = [text, normalText(text)]
  if (types.isRegExp(expected)) return equalsAnyForm(texts, expected) ? undefined : ''
  const parsed = jsonIn(text)
  if (isStandardSchema(expected)) {
    // A schema takes numbers as `JSON.parse` gives them.
    const issues = issuesOf(expected, parsed === undefined ? text : JSON.parse(dataText([parsed]))[0])
    return issues && (parsed === undefined ? ', which is not JSON' : `, where ${issues}`)
  }
  if (isAsymmetric(expected)) {
    return equalsAnyForm(parsed === undefined ? texts : [...texts, parsed, normalData(parsed)], expected)
      ? undefined
      : ''
  }
  if (parsed === undefined) return ', which is not JSON'
  return equals(parsed, expected) || equals(normalData(parsed), normalData(expected)) ? undefined : ''
}

function issuesOf(schema: StandardSchema, value: unknown): string | undefined {
  const result = schema['~standard'].validate(value)
  if (result instanceof Promise) {
    result.catch(() => {})
    throw new UserError('The schema is asynchronous. Use one that validates synchronously.')
  }
  const { issues } = result as { issues?: { message: string; path?: unknown[] }[] }
  const lines = issues?.map(({ message, path = [] }) => {
    const keys = Array.from(path, (key) => String(isObject(key) ? key.key : key))
    return `${oneLine(keys.join('.')) || 'the value'}: ${message}`
  })
  return lines && (listOfFew(lines, 3) || 'the schema refuses it')
}
