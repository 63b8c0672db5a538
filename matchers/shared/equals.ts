import { isDeepStrictEqual, types } from 'node:util'
import { isObject } from '../../src/json/raw.js'
import { StoredInstance } from '../../src/record/storable.js'

/** The part of the Standard Schema interface (zod, Valibot, ArkType) that matchers use. */
export interface StandardSchema {
  readonly '~standard': { readonly vendor: string; readonly validate: (value: unknown) => unknown }
}

/** Whether a value is a Standard Schema. ArkType's are functions. */
export function isStandardSchema(value: unknown): value is StandardSchema {
  return (isObject(value) || typeof value === 'function') && '~standard' in value
}

/** Whether a value is an asymmetric matcher, such as `expect.any(Number)`. */
export function isAsymmetric(value: unknown): value is { asymmetricMatch(other: unknown, testers: []): boolean } {
  return isObject(value) && typeof value.asymmetricMatch === 'function'
}

/** Whether a value is an object that only holds fields. */
export function isFields(value: unknown): value is Record<string, unknown> {
  return Object.prototype.toString.call(value) === '[object Object]' && !isAsymmetric(value)
}

/** The keys of an object whose value is not undefined. */
export function definedKeys(value: Record<string, unknown>): string[] {
  return Object.keys(value).filter((key) => value[key] !== undefined)
}

/**
 * Deep equality that ignores key order and undefined fields. In `expected`, an asymmetric matcher decides for itself
 * and a RegExp matches strings. A bigint equals the number of the same value.
 */
export function equals(actual: unknown, expected: unknown): boolean {
  if (actual === expected) return true
  if (actual instanceof StoredInstance) return isInstance(actual, expected)
  if (typeof expected !== 'object' || expected === null) {
    if (typeof actual === 'bigint' && Number.isInteger(expected)) return actual === BigInt(expected as number)
    if (typeof expected === 'bigint' && Number.isInteger(actual)) return expected === BigInt(actual as number)
    return Object.is(actual, expected)
  }
  if (isAsymmetric(expected)) {
    // An integer past 2^53 is held as a bigint, and is still a JSON number to `expect.any(Number)`.
    const asNumber = typeof actual === 'bigint' && (expected as { sample?: unknown }).sample === Number
    return asNumber || Boolean(expected.asymmetricMatch(actual, []))
  }
  // Unlike `test`, `search` keeps no state in a global RegExp.
  if (types.isRegExp(expected)) return typeof actual === 'string' && actual.search(expected) !== -1
  if (Array.isArray(expected)) {
    return Array.isArray(actual) && actual.length === expected.length && actual.every((v, i) => equals(v, expected[i]))
  }
  if (!isFields(expected)) return isDeepStrictEqual(actual, expected)
  if (!isFields(actual)) return false
  const keys = definedKeys(expected)
  return (
    keys.length === definedKeys(actual).length &&
    keys.every((key) => Object.hasOwn(actual, key) && equals(actual[key], expected[key]))
  )
}

/** All that is known of the instance is its class's name and its JSON, so those are what can be asked of it. */
function isInstance({ className, json }: StoredInstance, expected: unknown): boolean {
  if (isAsymmetric(expected) && 'sample' in expected && typeof expected.sample === 'function')
    return expected.sample.name === className
  if (!isObject(expected) || typeof expected.toJSON !== 'function' || isAsymmetric(expected))
    return equals(json, expected)
  return expected.constructor.name === className && equals(json, expected.toJSON())
}

/** Whether one of several readings of a value, such as JSON text and what it parses to, equals `expected`. */
export function equalsAnyForm(forms: unknown[], expected: unknown): boolean {
  // `expect.not.…` holds for any form of the wrong type, so it has to hold for them all.
  const inverse = isAsymmetric(expected) && 'inverse' in expected && expected.inverse
  return forms[inverse ? 'every' : 'some']((form) => equals(form, expected))
}
