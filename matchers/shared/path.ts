import { oneLine } from '../../src/text/format.js'
import { refuse } from './arguments.js'

/** Keys and indexes, from the outside in. */
export type Keys = readonly (string | number)[]

/** Where an argument stands: `'items.0.sku'`, `'items[0].sku'` or `['items', 0, 'sku']`. `[]` is the whole. */
export type ArgPath = string | Keys

/** Reads a path. */
export function readPath(given: unknown): ArgPath {
  if (typeof given === 'string' && given !== '') return given
  const isKey = (key: unknown): boolean => typeof key === 'string' || (Number.isInteger(key) && Number(key) >= 0)
  return Array.isArray(given) && given.every(isKey) ? given : refuse('The path', 'dotted text or a list of keys', given)
}

/** The keys that a path means in `root`. Dotted text names a key with a dot in it only if nothing nested fits. */
export function keysOf(path: ArgPath, root: unknown): Keys {
  if (typeof path !== 'string') return path
  if (!/[.[]/.test(path)) return [path]
  const keys = path
    .replace(/^\[(\d+)\]/, '$1')
    .replace(/\[(\d+)\]/g, '.$1')
    .split('.')
  return valueAt(root, keys) === undefined && valueAt(root, [path]) !== undefined ? [path] : keys
}

/** The value at `keys`; undefined if there is none. Inherited fields and an array's `length` do not count. */
export function valueAt(root: unknown, keys: Keys): unknown {
  let value = root
  for (const key of keys) {
    if (typeof value !== 'object' || value === null) return undefined
    if (!Object.prototype.propertyIsEnumerable.call(value, key)) return undefined
    value = (value as Record<string, unknown>)[key]
  }
  return value
}

/** A path for a message. */
export function showPath(path: ArgPath): string {
  if (typeof path === 'string') return oneLine(path)
  const keys = path.map((key) => (/^[^.\s]+$/.test(String(key)) ? key : JSON.stringify(key)))
  return oneLine(keys.join('.')) || 'the arguments'
}
