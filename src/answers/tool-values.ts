// What a handler gave, as it is recorded, and back again.
import { types } from 'node:util'
import { isObject } from '../json/raw.js'
import { fromStorable, isError, toRestorable, toStorable } from '../record/storable.js'
import type { ToolRecording } from '../store/tool-recordings.js'

/** The place and the kind of the first part of a value that would not come back from a recording. */
export function firstLoss(value: unknown, path: string, parents: unknown[] = []): string {
  if (typeof value !== 'object' || value === null) return `${path} is a ${typeof value}`
  if (parents.includes(value)) return `${path} refers to an object that holds it`
  const prototype = Object.getPrototypeOf(value)
  const isList = Array.isArray(value) || types.isMap(value) || types.isSet(value)
  if (!isList && prototype !== null && Object.getPrototypeOf(prototype) !== null)
    return `${path} is an instance of ${value.constructor?.name || 'a class'}`
  for (const [key, field] of Object.entries(Object.getOwnPropertyDescriptors(isList ? [...value] : value))) {
    const place = isList ? `${path}[${key}]` : `${path}.${key}`
    if (field.get) return `${place} is a getter`
    if (field.enumerable && !toRestorable(field.value).restorable)
      return parents.length < 50 ? firstLoss(field.value, place, [...parents, value]) : `${place} is nested too deeply`
  }
  return `${path} is not plain data`
}

/** What was thrown: an error's name, message, cause and plain fields, such as `status`. A stack would differ on every machine. */
export function recordError(error: unknown, depth = 0): unknown {
  if (!isError(error)) return toStorable(error)
  const fields = Object.keys(error).flatMap((key) => {
    const { value, restorable } = toRestorable(Object.getOwnPropertyDescriptor(error, key)?.value)
    return restorable && key !== 'stack' ? [[key, value]] : []
  })
  const cause = error.cause !== undefined && depth < 5 && { cause: recordError(error.cause, depth + 1) }
  return { $type: 'error', name: error.name, message: error.message, ...Object.fromEntries(fields), ...cause }
}

const BUILT_IN = [TypeError, RangeError, SyntaxError, ReferenceError, URIError]

function restoreError(stored: unknown): unknown {
  if (!isObject(stored) || stored.$type !== 'error') return fromStorable(stored)
  const { $type: _, name, message, cause, ...fields } = stored
  const Class = BUILT_IN.find((one) => one.name === name) ?? Error
  const error = new Class(String(message), cause === undefined ? undefined : { cause: restoreError(cause) })
  return Object.assign(error, error.name !== name && { name }, fromStorable(fields))
}

/** Gives, throws or streams what the handler did. Each call gets a copy of its own. */
export function playBack(recording: ToolRecording): unknown {
  const end = (): unknown => {
    if ('error' in recording) throw restoreError(recording.error)
    return fromStorable(recording.result)
  }
  async function* stream(yields: unknown[]): AsyncGenerator {
    for (const value of yields) yield fromStorable(value)
    return end()
  }
  const give = (): unknown => (recording.yields ? stream(recording.yields) : end())
  return recording.sync || recording.as_sent ? give() : (async () => give())()
}
