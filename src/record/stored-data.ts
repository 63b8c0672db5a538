// Reads a stored value as the data that a person would write for it, without the `{ $type }` markers.
import { isObject } from '../json/raw.js'

const OPAQUE: unknown[] = ['undefined', 'stream', 'function', 'promise']

/** Whether a stored value stands for something that holds no data to grade. */
export function isOpaque(stored: unknown): boolean {
  return isObject(stored) && OPAQUE.includes(stored.$type)
}

/** A stored value as JSON would hold it: a date is its ISO text, a set a list, and a map an object. */
export function dataOf(stored: unknown): unknown {
  if (Array.isArray(stored)) return stored.map((item) => dataOf(item) ?? null)
  if (!isObject(stored)) return stored
  const { $type, value, values, entries } = stored
  if ($type === 'undefined' || $type === 'getter' || $type === 'function') return undefined
  if ($type === 'date' || $type === 'number' || $type === 'instance') return value
  if ($type === 'set') return dataOf(values)
  if ($type === 'bigint' && /^-?\d+$/.test(String(value)))
    return Number.isSafeInteger(Number(value)) ? Number(value) : BigInt(String(value))
  const isKeyed = ($type === 'map' || $type === 'object') && Array.isArray(entries) && entries.every(Array.isArray)
  const fields = (isKeyed ? entries : Object.entries(stored)).map(([key, field]) => [
    dataText(dataOf(key)),
    dataOf(field),
  ])
  return Object.fromEntries(fields.filter(([, field]) => field !== undefined))
}

/** What `dataOf` gave, as text: a string as it is, and anything else as JSON in which a bigint keeps its digits. */
export function dataText(data: unknown): string {
  const write = (value: unknown): string => {
    if (Array.isArray(value)) return `[${value.map(write).join(',')}]`
    if (!isObject(value)) return typeof value === 'bigint' ? String(value) : JSON.stringify(value ?? null)
    return `{${Object.entries(value)
      .map(([key, field]) => `${JSON.stringify(key)}:${write(field)}`)
      .join(',')}}`
  }
  return typeof data === 'string' ? data : write(data)
}
