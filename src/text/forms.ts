// One text can be spelled in several ways that look the same.
import { isObject } from '../json/raw.js'
import { unicodeEscape } from './escapes.js'

/** One spelling for text that reads the same: composed accents (NFC), and `\n` for each line break. */
export function normalText(text: string): string {
  return text.normalize('NFC').replaceAll('\r\n', '\n')
}

/** Plain data with `normalText` applied to each key and string. Other objects stay as they are. */
export function normalData(value: unknown): unknown {
  if (typeof value === 'string') return normalText(value)
  if (Array.isArray(value)) return value.map(normalData)
  if (!isObject(value) || Object.getPrototypeOf(value)?.constructor?.name !== 'Object') return value
  return Object.fromEntries(Object.entries(value).map(([key, field]) => [normalText(key), normalData(field)]))
}

const escaped = (text: string): string => text.replace(/[^ -~]/g, unicodeEscape)

/** Spells out what would hide a difference between two texts: unusual spaces, and accents that are not composed. */
export function withHiddenShown(text: string): string {
  const spaced = text.replace(/[\u00a0\u00ad\u2000-\u200b\u202f\u2060\ufeff]/g, escaped)
  if (spaced === spaced.normalize('NFC')) return spaced
  return spaced.replace(/[\u1100-\u11ff]+|\P{M}\p{M}*/gu, (one) => (one === one.normalize('NFC') ? one : escaped(one)))
}
