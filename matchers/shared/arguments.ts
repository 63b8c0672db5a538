// Checks the arguments that a matcher was given. A mistake there must not pass for a verdict.

import { types } from 'node:util'
import { UserError } from '../../src/errors/user-error.js'
import { noSuchOption } from '../../src/options/check.js'
import { definedKeys, equals, isAsymmetric, isFields } from './equals.js'
import { show } from './show.js'

/** Throws for an argument of the wrong kind. */
export function refuse(what: string, wanted: string, given: unknown): never {
  throw new UserError(`${what} must be ${wanted}, not ${show(given)}.`)
}

/** A test for names, and how to print it. */
export interface Names {
  has(name: string): boolean
  label(): string
}

/** Whether a value is a name, a RegExp or an asymmetric matcher. */
function isPattern(value: unknown): boolean {
  return typeof value === 'string' ? value !== '' : types.isRegExp(value) || isAsymmetric(value)
}

/** Reads a name, a pattern, or a list of them that means any. `same` compares two plain names. */
export function readNames(given: unknown, what = 'The tool', same?: (wanted: string, name: string) => boolean): Names {
  const all: unknown[] = Array.isArray(given) ? given : [given]
  if (all.length === 0 || !all.every(isPattern)) refuse(what, 'a name, a pattern or a list of them', given)
  return {
    has: (name) => all.some((one) => (same && typeof one === 'string' ? same(one, name) : equals(name, one))),
    label: () =>
      all.map((one) => (typeof one === 'string' ? show(one).slice(1).replace(/"$/, '') : show(one))).join(' or '),
  }
}

/** Reads an object that may hold only the `known` keys. */
export function readOptions(given: unknown, known: readonly string[]): Record<string, unknown> {
  if (given === undefined) return {}
  if (!isFields(given)) refuse('The options', `an object with ${known.join(', ')}`, given)
  const unknown = definedKeys(given).find((key) => !known.includes(key))
  if (unknown === undefined) return given
  throw new UserError(noSuchOption(unknown, known))
}

/** Reads an optional boolean. */
export function readFlag(given: unknown, what: string): boolean | undefined {
  return given === undefined || typeof given === 'boolean' ? given : refuse(what, 'true or false', given)
}

/** Reads a whole number. */
export function readCount(given: unknown, what: string, least = 0): number {
  const valid = typeof given === 'number' && Number.isInteger(given) && given >= least
  return valid ? given : refuse(what, `a whole number of at least ${least}`, given)
}

/** Reads one of a few words. */
export function readChoice<T extends string>(given: unknown, what: string, choices: readonly T[]): T {
  return choices.find((choice) => choice === given) ?? refuse(what, `one of ${choices.join(', ')}`, given)
}
