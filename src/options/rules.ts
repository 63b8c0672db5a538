// What an option may be. Options are checked in every worker, where even the smallest bundle of zod would add
// about 20 ms of CPU time to the start, so a rule is a plain test and the words for it.
import { isObject } from '../json/raw.js'

/** What a value must be, the test of that, and the rules for what it holds. */
export type OptionRule = [wanted: string, holds: (value: unknown) => boolean, members?: Members]

/** The rules for an object's named fields, of which some may be `needed`, or one rule for `each` member. */
export type Members = { fields: Rules; needed?: readonly string[] } | { each: OptionRule }

/** A rule for each option, by name. */
export type Rules = Record<string, OptionRule>

/** Takes every value. */
export const ANYTHING: OptionRule = ['a value', () => true]
/** A string, also an empty one. */
export const STRING: OptionRule = ['a string', (value) => typeof value === 'string']
/** A string with something in it. */
export const TEXT: OptionRule = [
  'a string that is not empty',
  (value) => typeof value === 'string' && value.trim() !== '',
]
/** A boolean. */
export const FLAG: OptionRule = ['true or false', (value) => typeof value === 'boolean']
/** A function. */
export const FUNCTION: OptionRule = ['a function', (value) => typeof value === 'function']
/** A share. */
export const RATE: OptionRule = ['a number from 0 to 1, such as 0.8', between(0, 1)]
/** A finite number that is not negative. */
export const AMOUNT: OptionRule = ['a number of at least 0', between(0, Number.MAX_VALUE)]
/** A positive integer. */
export const COUNT: OptionRule = ['a whole number of at least 1', wholeBetween(1, Number.MAX_SAFE_INTEGER)]

/** The test for a number from `min` to `max`. */
export function between(min: number, max: number): OptionRule[1] {
  return (value) => typeof value === 'number' && value >= min && value <= max
}

/** The test for an integer from `min` to `max`. */
export function wholeBetween(min: number, max: number): OptionRule[1] {
  return (value) => Number.isInteger(value) && between(min, max)(value)
}

/** One of these words. */
export function oneOf(words: readonly string[]): OptionRule {
  return [`one of ${words.join(', ')}`, (value) => words.includes(value as string)]
}

/** An array whose members each follow a rule. */
export function listOf(each: OptionRule, wanted = 'an array'): OptionRule {
  return [wanted, Array.isArray, { each }]
}

/** An object with any keys, whose values each follow a rule. */
export function mapOf(each: OptionRule, wanted = 'an object'): OptionRule {
  return [wanted, isObject, { each }]
}

/** An object with these fields and no others. */
export function objectOf(fields: Rules, needed?: readonly string[]): OptionRule {
  return [`an object with ${Object.keys(fields).join(', ')}`, isObject, { fields, needed }]
}

/** A plain value, or else an array or object. */
export function either([wanted, holds]: OptionRule, [otherWanted, otherHolds, members]: OptionRule): OptionRule {
  return [`${wanted}, or ${otherWanted}`, (value) => holds(value) || otherHolds(value), members]
}

/** Options that are only named here, since their values are checked elsewhere. */
export const anyOf = (...names: string[]): Rules => Object.fromEntries(names.map((name) => [name, ANYTHING]))
