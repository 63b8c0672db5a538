import { UserError } from '../errors/user-error.js'
import { isObject } from '../json/raw.js'
import { checkOptions } from '../options/check.js'
import {
  AMOUNT,
  between,
  COUNT,
  FLAG,
  FUNCTION,
  listOf,
  oneOf,
  RATE,
  type Rules,
  TEXT,
  wholeBetween,
} from '../options/rules.js'
import { isModel, MODEL_FORMS } from './model.js'
import { PROBES } from './probes.js'
import { SECTIONS } from './sections.js'

const isText = TEXT[1]
const isProbe = (one: unknown): boolean =>
  typeof one === 'string' ? Object.hasOwn(PROBES, one) : isObject(one) && isText(one.family) && FUNCTION[1](one.apply)

/** The options of every judge. */
export const COMMON: Rules = {
  name: ['a name on one line', (value) => isText(value) && !/[\r\n]/.test(String(value))],
  version: ['a text or a number', (value) => isText(value) || Number.isFinite(value)],
  threshold: RATE,
  samples: ['a whole number from 1 to 100', wholeBetween(1, 100)],
  timeout: ['a number of milliseconds from 1 to 2147483647', between(1, 2 ** 31 - 1)],
  weight: AMOUNT,
  mustPass: FLAG,
  advisory: FLAG,
  heldOut: FLAG,
  probes: [
    `true, or a list of ${Object.keys(PROBES).join(', ')} and your own { family, apply }`,
    (value) => typeof value === 'boolean' || (Array.isArray(value) && value.every(isProbe)),
  ],
}

/** The options of a model judge, its rubric aside. */
export const MODEL: Rules = {
  ...COMMON,
  model: [MODEL_FORMS, isModel],
  include: listOf(oneOf(Object.keys(SECTIONS))),
  temperature: ['a number from 0 to 2', between(0, 2)],
  maxTokens: COUNT,
}

/** The options of a model judge. */
export const RUBRIC: Rules = { ...MODEL, rubric: ['the text that says what passes', isText] }

/** Refuses a judge's options if they are unknown, wrong, missing or at odds. Each message starts with `place`. */
export function checkJudgeOptions(place: string, options: unknown, rules: Rules, needed?: string[]): void {
  checkOptions(place, options, rules, needed)
  const given = options as Record<string, unknown>
  const refuse = (problem: string): UserError => new UserError(`${place}: ${problem}`)
  if (given.name === 'test') throw refuse('the name "test" is reserved for the outcome of the test. Choose another.')
  if (given.heldOut && (given.mustPass || given.advisory === false)) {
    throw refuse('a heldOut judge is advisory and never selected on. Remove heldOut, or mustPass and advisory.')
  }
}
