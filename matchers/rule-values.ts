// What a test writes as code, a rules file writes as an object with one key that starts with `$`.
import type { DatasetFile, Path } from '../src/dataset/source.js'
import { didYouMean } from '../src/errors/user-error.js'
import { isObject, valueAt } from '../src/json/raw.js'
import { messageOf } from '../src/record/storable.js'
import { oneLine } from '../src/text/format.js'
import { raw } from './raw.js'
import { equals } from './shared/equals.js'

type Refuse = (path: Path, problem: string) => Error

const MARKERS = ['$raw', '$pattern', '$containing']
/** Other tools' words for the same. Keys such as JSON Schema's `$ref` are data. */
const NEAR_MISS = /^\$(?:raw|pat|reg|match|contain)/i
/** As plain text these would never match, and so would pass every rule with `not`. */
const AS_CODE: [RegExp, string][] = [
  [/^\/(?:\^.*|.*\$|.*(?:\||\.[*+]|\\[dwsb]).*)\/[a-z]{0,4}$|^\/[^/]+\/i$/, 'For a pattern, write { $pattern: "^a" }.'],
  [/^raw\(.*\)$/, 'For exact source text, write { $raw: "42.0" }.'],
]

function containing(fields: Record<string, unknown>): object {
  return {
    asymmetricMatch: (actual: unknown) =>
      isObject(actual) &&
      Object.entries(fields).every(([key, value]) => Object.hasOwn(actual, key) && equals(actual[key], value)),
    sample: fields,
    toString: () => 'ObjectContaining',
  }
}

function readMarker(source: DatasetFile, at: Path, marker: string, refuse: Refuse): unknown {
  const path = [...at, marker]
  const { [marker]: value, ...rest } = valueAt(source.value, at) as Record<string, unknown>
  const stray = Object.keys(rest).find((key) => key !== 'flags' || marker !== '$pattern')
  if (stray !== undefined) throw refuse([...at, stray], `"${oneLine(stray)}" cannot stand beside ${marker}.`)
  if (marker === '$containing') {
    if (!isObject(value)) throw refuse(path, '$containing: expected `name: value` pairs.')
    return containing(readFields(source, path, refuse))
  }
  const text = source.spellingOf(path) ?? value
  if (typeof text !== 'string' || text === '') throw refuse(path, `${marker}: expected some text, in quotes.`)
  if (marker === '$raw') return raw(text)
  if (/^\/.+\/[a-z]{0,4}$/.test(text) && AS_CODE[0]?.[0].test(text))
    throw refuse(path, '$pattern: write it without slashes, and any flags as `flags: i`.')
  try {
    return new RegExp(text, String(rest.flags ?? ''))
  } catch (error) {
    throw refuse(path, `$pattern: ${oneLine(messageOf(error))}.`)
  }
}

function readFields(source: DatasetFile, at: Path, refuse: Refuse): Record<string, unknown> {
  const keys = Object.keys(valueAt(source.value, at) as object)
  return Object.fromEntries(keys.map((key) => [key, readRuleValue(source, [...at, key], refuse)]))
}

/** The value at a path of a rules file, with its markers turned into what a test would pass. */
export function readRuleValue(source: DatasetFile, at: Path, refuse: Refuse): unknown {
  const value = valueAt(source.value, at)
  if (Array.isArray(value)) return value.map((_, index) => readRuleValue(source, [...at, index], refuse))
  if (typeof value === 'string') {
    const fix = value.length < 500 && AS_CODE.find(([pattern]) => pattern.test(value))?.[1]
    if (fix) throw refuse(at, `"${oneLine(value)}" would be compared as plain text. ${fix}`)
    // The parsers keep an integer past 2^53 as text.
    return /^-?[1-9]\d+$/.test(source.spellingOf(at) ?? '') ? BigInt(value) : value
  }
  if (!isObject(value)) return value
  const marker = Object.keys(value).find((key) => NEAR_MISS.test(key))
  if (marker === undefined) return readFields(source, at, refuse)
  if (MARKERS.includes(marker)) return readMarker(source, at, marker, refuse)
  const hint = didYouMean(marker, MARKERS) || ` Use ${MARKERS.join(', ')}.`
  throw refuse([...at, marker], `there is no "${oneLine(marker)}".${hint}`)
}
