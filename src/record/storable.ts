// Turns any value into JSON and back. What JSON cannot hold becomes a `{ $type }` marker.
import { EventEmitter } from 'node:events'
import { Stream } from 'node:stream'
import { types } from 'node:util'
import { isObject, MAX_JSON_DEPTH } from '../json/raw.js'
import type { StoredError } from './schema.js'

/** An object that is reached twice is copied twice, until such copies outweigh the rest this many times. */
const MOST_REPEATED = 16
/** What may be repeated besides, in values. Among objects that point at each other there are endless paths to copy. */
const SPARE = { plain: 100_000, cyclic: 200 }
/** The length of an array can be far more than what it holds. */
const MOST_HOLES = 100_000

const VIEW = /^(?:DataView|(?:Big)?(?:Int|Uint|Float)(?:8|8Clamped|16|32|64)Array)$/

class Walk {
  readonly parents = new Set<object>()
  readonly seen = new Set<object>()
  /** False once something was met that `fromStorable` cannot give back. */
  exact = true
  /** Whether an instance that `toJSON` turns into text or a number is stored with its class. */
  keepsClasses = false
  /** How much has been stored for the first time, and how much again. */
  readonly size = { first: 0, again: 0 }
  visit: keyof Walk['size'] = 'first'
  spare = SPARE.plain
}

/** A JSON copy of any value, as it is now. It never throws. */
export function toStorable(value: unknown): unknown {
  return store(value, new Walk())
}

/** `toStorable` for what a handler received, where a `URL` must not read as the text that it was made from. */
export function toStorableArguments(value: unknown): unknown {
  return store(value, Object.assign(new Walk(), { keepsClasses: true }))
}

/** What comes back for an instance that `toStorableArguments` met. */
export class StoredInstance {
  readonly className: string
  readonly json: unknown

  constructor(className: string, json: unknown) {
    this.className = className
    this.json = json
  }

  toJSON(): unknown {
    return this.json
  }
}

/** `toStorable`, and whether `fromStorable` would give an equal value back. */
export function toRestorable(value: unknown): { value: unknown; restorable: boolean } {
  const walk = new Walk()
  return { value: store(value, walk), restorable: walk.exact }
}

function lossy<T>(walk: Walk, stored: T): T {
  walk.exact = false
  return stored
}

function store(value: unknown, walk: Walk): unknown {
  walk.size[walk.visit] += typeof value === 'string' ? 1 + value.length / 64 : 1
  if (value === null || typeof value === 'string' || typeof value === 'boolean') return value
  if (typeof value === 'number') return Number.isFinite(value) ? value : { $type: 'number', value: String(value) }
  if (typeof value === 'undefined') return { $type: 'undefined' }
  if (typeof value === 'bigint') return { $type: 'bigint', value: String(value) }
  if (typeof value === 'function') return lossy(walk, { $type: 'function', name: value.name })
  if (typeof value !== 'object') return lossy(walk, { $type: 'symbol', value: String(value) })
  if (walk.parents.has(value)) {
    walk.spare = SPARE.cyclic
    return lossy(walk, { $type: 'cycle' })
  }
  if (walk.parents.size >= MAX_JSON_DEPTH) return lossy(walk, { $type: 'too_deep' })
  const { visit, size } = walk
  if (walk.seen.has(value)) {
    if (size.again > walk.spare + MOST_REPEATED * size.first) return lossy(walk, { $type: 'repeat' })
    walk.visit = 'again'
  }
  walk.seen.add(value)
  walk.parents.add(value)
  try {
    return storeObject(value, walk)
  } catch (error) {
    return lossy(walk, { $type: 'unreadable', message: messageOf(error) })
  } finally {
    walk.parents.delete(value)
    walk.visit = visit
  }
}

function storeObject(value: object, walk: Walk): unknown {
  if (Array.isArray(value)) {
    const isSparse = value.length > MOST_HOLES && !(Math.floor(value.length / 3) in value)
    return isSparse ? lossy(walk, storeFields(value, walk)) : Array.from(value, (item) => store(item, walk))
  }
  if (isStream(value)) return lossy(walk, { $type: 'stream' })
  const prototype: unknown = Object.getPrototypeOf(value)
  if (prototype === null || Object.getPrototypeOf(prototype) === null) {
    const fields = storeFields(value, walk)
    return Object.hasOwn(value, '$type') ? { $type: 'object', entries: Object.entries(fields) } : fields
  }
  if (types.isDate(value)) return { $type: 'date', value: value.toJSON() }
  if (types.isMap(value)) return { $type: 'map', entries: store([...value], walk) }
  if (types.isSet(value)) return { $type: 'set', values: store([...value], walk) }
  if (ArrayBuffer.isView(value) || types.isAnyArrayBuffer(value)) {
    const bytes = ArrayBuffer.isView(value)
      ? Buffer.from(value.buffer, value.byteOffset, value.byteLength)
      : Buffer.from(value)
    const kind = value.constructor.name
    walk.size[walk.visit] += bytes.length / 64
    walk.exact &&= kind === 'Buffer' || kind === 'ArrayBuffer' || VIEW.test(kind)
    return { $type: 'binary', kind, base64: bytes.toString('base64') }
  }
  walk.exact = false
  if (types.isRegExp(value)) return { $type: 'regexp', value: String(value) }
  if (types.isPromise(value)) return { $type: 'promise' }
  // A socket, a request or an HTTP agent leads to every other connection, with the credentials that were sent on it.
  if (value instanceof Stream || (value instanceof EventEmitter && 'freeSockets' in value)) return { $type: 'stream' }
  if (isError(value)) {
    const cause = value.cause === undefined ? {} : { cause: store(value.cause, walk) }
    return { ...storeFields(value, walk), $type: 'error', ...toStoredError(value), ...cause }
  }
  if (!('toJSON' in value) || typeof value.toJSON !== 'function') return storeFields(value, walk)
  const json = store(value.toJSON(), walk)
  const hidesClass = walk.keepsClasses && (typeof json !== 'object' || json === null)
  return hidesClass ? { $type: 'instance', class: value.constructor.name, value: json } : json
}

/** Whether a value gives its content only to whoever reads it, once. */
function isStream(value: object): boolean {
  if ('toJSON' in value) return false
  return Symbol.asyncIterator in value || types.isGeneratorObject(value) || ('bodyUsed' in value && 'status' in value)
}

// Getters are not run: reading one could change what the agent does.
function storeFields(value: object, walk: Walk): Record<string, unknown> {
  return Object.fromEntries(
    Object.keys(value).map((key) => {
      const field = Object.getOwnPropertyDescriptor(value, key)
      return [key, field?.get ? lossy(walk, { $type: 'getter' }) : store(field?.value, walk)]
    }),
  )
}

/** The value that `toStorable` was given. Markers of what cannot come back stay as they are. */
export function fromStorable(stored: unknown): unknown {
  if (Array.isArray(stored)) return stored.map(fromStorable)
  if (!isObject(stored)) return stored
  const restore = (entries: [string, unknown][]): unknown =>
    Object.fromEntries(entries.map(([key, field]) => [key, fromStorable(field)]))
  switch (stored.$type) {
    case 'undefined':
      return undefined
    case 'number':
      return Number(stored.value)
    case 'bigint':
      return /^-?\d+$/.test(String(stored.value)) ? BigInt(String(stored.value)) : stored
    case 'date':
      return new Date(String(stored.value))
    case 'instance':
      return new StoredInstance(String(stored.class), stored.value)
    case 'map':
      return Array.isArray(stored.entries) ? new Map(fromStorable(stored.entries) as [unknown, unknown][]) : stored
    case 'set':
      return Array.isArray(stored.values) ? new Set(stored.values.map(fromStorable)) : stored
    case 'object':
      return Array.isArray(stored.entries) ? restore(stored.entries) : stored
    case 'binary': {
      const bytes = Buffer.from(String(stored.base64), 'base64')
      if (stored.kind === 'Buffer') return bytes
      const { buffer } = new Uint8Array(bytes)
      if (stored.kind === 'ArrayBuffer') return buffer
      const View = (VIEW.test(String(stored.kind)) && Reflect.get(globalThis, String(stored.kind))) || Uint8Array
      return bytes.length % (View.BYTES_PER_ELEMENT ?? 1) === 0 ? new View(buffer) : stored
    }
    default:
      return restore(Object.entries(stored))
  }
}

/** Whether a value is an error, also one from another realm. */
export function isError(value: unknown): value is Error {
  return value instanceof Error || types.isNativeError(value)
}

/** The message of anything that can be thrown. */
export function messageOf(error: unknown): string {
  if (isObject(error) && typeof error.message === 'string') return error.message
  return typeof error === 'string' ? error : JSON.stringify(toStorable(error))
}

/** Anything that can be thrown, as stored. */
export function toStoredError(error: unknown): StoredError {
  const { name, stack } = isObject(error) ? error : {}
  return {
    name: typeof name === 'string' ? name : 'Error',
    message: messageOf(error),
    ...(typeof stack === 'string' && { stack }),
  }
}
