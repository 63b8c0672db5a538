import { types } from 'node:util'
import { isObject } from '../../src/json/raw.js'
import { StoredInstance } from '../../src/record/storable.js'
import { oneLine } from '../../src/text/format.js'
import { withHiddenShown } from '../../src/text/forms.js'
import { isRaw } from '../raw.js'
import { isAsymmetric, isStandardSchema } from './equals.js'

/** A value that is not data, as its author wrote it; undefined for data. */
export function spell(value: unknown): string | undefined {
  if (isRaw(value)) return `raw(${JSON.stringify(value.text)})`
  if (types.isRegExp(value)) return String(value)
  if (isStandardSchema(value)) return `a ${value['~standard'].vendor} schema`
  if (typeof value === 'function') return value.name || 'a function'
  if (!isAsymmetric(value)) return undefined
  const { sample } = value as { sample?: unknown }
  const name = value.toString === Object.prototype.toString ? 'AsymmetricMatcher' : String(value)
  return sample === undefined ? name : `${name}(${write(sample, 4)})`
}

function write(value: unknown, depth: number): string {
  const spelt = spell(value)
  if (spelt !== undefined) return spelt
  if (typeof value === 'string') return withHiddenShown(JSON.stringify(value.slice(0, 2000)))
  if (typeof value === 'bigint') return `${value}n`
  if (typeof value !== 'object' || value === null) return String(value)
  if (types.isDate(value)) return `Date(${value.toJSON()})`
  if (value instanceof StoredInstance) return `${value.className}(${write(value.json, depth)})`
  if (value instanceof URL) return `URL(${JSON.stringify(value)})`
  if (depth === 0) return '…'
  if (types.isMap(value) || types.isSet(value)) return `${value.constructor.name}(${write([...value], depth)})`
  if (ArrayBuffer.isView(value)) return `${value.constructor.name}(${value.byteLength} bytes)`
  const parts = Object.entries(value)
    .slice(0, 30)
    .map(([key, inner]) => (isObject(value) ? `${JSON.stringify(key)}: ` : '') + write(inner, depth - 1))
  return isObject(value) ? `{${parts.join(', ')}}` : `[${parts.join(', ')}]`
}

/** Any value on one printable line. */
export function show(value: unknown, max = 160): string {
  return oneLine(write(value, 4), max)
}
