import { hash } from 'node:crypto'
import { isObject } from './raw.js'

/** SHA-256 in hex. */
export function sha256(data: string | Uint8Array): string {
  return hash('sha256', data)
}

/** JSON with sorted keys, so that equal values give equal text. */
export function canonicalJson(value: unknown): string {
  return JSON.stringify(value ?? null, (_, inner: unknown) =>
    isObject(inner) ? Object.fromEntries(Object.entries(inner).sort(([a], [b]) => (a < b ? -1 : 1))) : inner,
  )
}

/** The hash of a JSON value, whatever its key order. A string hashes as its own text. */
export function hashValue(value: unknown): string {
  return sha256(typeof value === 'string' ? value : canonicalJson(value))
}
