import { inspect } from 'node:util'
import { didYouMean, UserError } from '../errors/user-error.js'
import { isObject } from '../json/raw.js'
import { oneLine } from '../text/format.js'
import type { OptionRule, Rules } from './rules.js'

/** A value as a message quotes it. */
export const shown = (value: unknown): string => oneLine(inspect(value, { depth: 1, breakLength: Infinity }), 100)

/** The message for an option that does not exist. */
export function noSuchOption(key: string, known: readonly string[]): string {
  return `there is no option "${oneLine(key)}".${didYouMean(key, known) || ` The options are ${known.join(', ')}.`}`
}

function problemsOf(value: unknown, [wanted, holds, members]: OptionRule, path: string): string[] {
  if (!holds(value)) return [`${path || 'the options'} must be ${wanted}, not ${shown(value)}.`]
  if (!members || !(isObject(value) || Array.isArray(value))) return []
  if (Array.isArray(value) && 'each' in members)
    return value.flatMap((member, at) => problemsOf(member, members.each, `${path}[${at}]`))
  const pathTo = (key: string): string => (path ? `${path}.${key}` : key)
  const given = Object.entries(value)
  if ('each' in members) return given.flatMap(([key, member]) => problemsOf(member, members.each, pathTo(key)))

  const { fields, needed = [] } = members
  const wrong = given.flatMap(([key, member]) => {
    const rule = Object.hasOwn(fields, key) ? fields[key] : undefined
    if (!rule) return `${path && `${path}: `}${noSuchOption(key, Object.keys(fields))}`
    return member === undefined ? [] : problemsOf(member, rule, pathTo(key))
  })
  const missing = needed.filter((key) => Reflect.get(value, key) === undefined)
  return [...wrong, ...missing.map((key) => `${pathTo(key)} is missing. Give ${fields[key]?.[0]}.`)]
}

/** Refuses options that are unknown, wrong or missing, all in one message that starts with `place`. */
export function checkOptions(place: string, given: unknown, fields: Rules, needed?: readonly string[]): void {
  const problems = problemsOf(given, ['an object', isObject, { fields, needed }], '')
  if (problems.length > 0) throw new UserError(`${place}: ${problems.join('\n')}`)
}
