// Lenient reads of parsed JSON: providers leave out fields, null them and change their types.
import { isObject } from '../json/raw.js'

/** A JSON object. */
export type Fields = Readonly<Record<string, unknown>>

const NO_FIELDS: Fields = Object.freeze({})
const NO_ITEMS: readonly unknown[] = Object.freeze([])

/** The value if it is an object, else an empty one. */
export const asFields = (value: unknown): Fields => (isObject(value) ? value : NO_FIELDS)

/** The value if it is an array, else an empty one. */
export const asList = (value: unknown): readonly unknown[] => (Array.isArray(value) ? value : NO_ITEMS)

/** Like `asList`, for Gemini, whose API takes a lone object in place of a list of one. */
export const oneOrMany = (value: unknown): readonly unknown[] => (isObject(value) ? [value] : asList(value))

/** The value if it is a string, else empty text. */
export const asString = (value: unknown): string => (typeof value === 'string' ? value : '')

/** The value if it is a string with something in it, else null. For ids, names and stop reasons. */
export const asWord = (value: unknown): string | null => (typeof value === 'string' && value !== '' ? value : null)

/** The value if it is a finite number, else null. */
export const asNumber = (value: unknown): number | null => (Number.isFinite(value) ? (value as number) : null)

/** A token count, which is never negative; null if the value is no number. */
export const asCount = (value: unknown): number | null => (Number.isFinite(value) ? Math.max(0, value as number) : null)
