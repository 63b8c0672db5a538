// Checked by hand, since judges are defined in test workers, which do not load zod.
import { inspect } from 'node:util'
import { didYouMean, UserError } from '../errors/user-error.js'
import { isObject } from '../json/raw.js'
import { oneLine } from '../text/format.js'
import { isModel, MODEL_FORMS } from './model.js'
import { PROBES } from './probes.js'
import { SECTIONS } from './sections.js'

/** What an option must be, and the test of it. */
export type OptionRule = [wanted: string, holds: (value: unknown) => boolean]

/** A value as a message quotes it. */
export const shown = (value: unknown): string => oneLine(inspect(value, { depth: 1, breakLength: Infinity }), 100)

const isText = (value: unknown): boolean => typeof value === 'string' && value.trim() !== ''
const within = (min: number, max: number) => (value: unknown) =>
  typeof value === 'number' && value >= min && value <= max
const whole = (max: number) => (value: unknown) => Number.isInteger(value) && within(1, max)(value)
const isProbe = (one: unknown): boolean =>
  typeof one === 'string' ? Object.hasOwn(PROBES, one) : isObject(one) && isText(one.family) && isFunction[1](one.apply)
const isSwitch: OptionRule = ['true or false', (value) => typeof value === 'boolean']

/** The rule for an option that is a function. */
export const isFunction: OptionRule = ['a function', (value) => typeof value === 'function']

/** The options of every judge. */
export const COMMON: Record<string, OptionRule> = {
  name: ['a name on one line', (value) => isText(value) && !/[\r\n]/.test(String(value))],
  version: ['a text or a number', (value) => isText(value) || Number.isFinite(value)],
  threshold: ['a number from 0 to 1', within(0, 1)],
  samples: ['a whole number from 1 to 100', whole(100)],
  timeout: ['a number of milliseconds from 1 to 2147483647', within(1, 2 ** 31 - 1)],
  weight: ['a number of at least 0', within(0, Number.MAX_VALUE)],
  mustPass: isSwitch,
  advisory: isSwitch,
  heldOut: isSwitch,
  probes: [
    `true, or a list of ${Object.keys(PROBES).join(', ')} and your own { family, apply }`,
    (value) => typeof value === 'boolean' || (Array.isArray(value) && value.every(isProbe)),
  ],
}

/** The options of a model judge, its rubric aside. */
export const MODEL: Record<string, OptionRule> = {
  ...COMMON,
  model: [MODEL_FORMS, isModel],
  include: [
    `a list of ${Object.keys(SECTIONS).join(', ')}`,
    (value) => Array.isArray(value) && value.every((one) => Object.hasOwn(SECTIONS, one)),
  ],
  temperature: ['a number from 0 to 2', within(0, 2)],
  maxTokens: ['a whole number of at least 1', whole(Number.MAX_SAFE_INTEGER)],
}

/** The options of a model judge. */
export const RUBRIC: Record<string, OptionRule> = { ...MODEL, rubric: ['the text that says what passes', isText] }

/** Refuses options that are unknown, wrong or missing. Each message starts with `place`. */
export function checkOptions(
  place: string,
  given: unknown,
  rules: Record<string, OptionRule>,
  needed: string[] = [],
): void {
  const refuse = (problem: string): UserError => new UserError(`${place}: ${problem}`)
  if (!isObject(given)) throw refuse(`the options must be an object, not ${shown(given)}.`)
  for (const [key, value] of Object.entries(given)) {
    const rule = Object.hasOwn(rules, key) ? rules[key] : undefined
    const known = Object.keys(rules)
    if (!rule)
      throw refuse(`unknown option ${shown(key)}.${didYouMean(key, known) || ` It takes ${known.join(', ')}.`}`)
    if (value !== undefined && !rule[1](value)) throw refuse(`${key} must be ${rule[0]}, not ${shown(value)}.`)
  }
  const missing = needed.find((key) => given[key] === undefined)
  if (missing) throw refuse(`${missing} is missing. Give ${rules[missing]?.[0]}.`)
  if (given.name === 'test') throw refuse('the name "test" is reserved for the outcome of the test. Choose another.')
  if (given.heldOut && (given.mustPass || given.advisory === false)) {
    throw refuse('a heldOut judge is advisory and never selected on. Remove heldOut, or mustPass and advisory.')
  }
}
