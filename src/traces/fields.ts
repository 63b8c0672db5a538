// A trace is someone else's JSON, so any field may be absent or of another type. These read one as what it should be.
import { isObject, parseArguments } from '../json/raw.js'
import type { Block, ToolCall } from '../record/schema.js'
import { asList, type Fields } from '../wire/fields.js'

/** The string, or null. */
export const str = (value: unknown): string | null => (typeof value === 'string' ? value : null)

/** An id or a name, which some writers give as a number; null if empty. */
export const id = (value: unknown): string | null => (typeof value === 'number' ? String(value) : str(value) || null)

/** The number, also if written as a string; null if it is none, or too large to add up. */
export function num(value: unknown): number | null {
  const number = typeof value === 'string' && value.trim() !== '' ? Number(value) : value
  return typeof number === 'number' && Math.abs(number) <= Number.MAX_SAFE_INTEGER ? number : null
}

/** The objects in an array. */
export const objects = (value: unknown): Fields[] => asList(value).filter(isObject)

/** An ISO timestamp as milliseconds since 1970. One without a zone is UTC, so that it reads alike on every machine. */
export function epochMs(value: unknown): number | null {
  const text = str(value)?.trim().replace(' ', 'T') ?? ''
  if (!/^\d{4}-\d\d-\d\dT/.test(text)) return null
  return num(Date.parse(/T[\d:.]+$/.test(text) ? `${text}Z` : text))
}

/** `to - from`, if both are known. */
export const between = (from: number | null, to: number | null): number | null =>
  from === null || to === null ? null : to - from

/** A tool call's argument fields, from their JSON text. */
export const argumentsFrom = (raw: string | null): Pick<ToolCall, 'arguments_raw' | 'arguments_parsed'> => ({
  arguments_raw: raw,
  arguments_parsed: raw === null ? null : parseArguments(raw),
})

/** The text blocks of a reply, joined. */
export const textOfBlocks = (blocks: readonly Block[]): string =>
  blocks.map((block) => (block.type === 'text' ? block.text : '')).join('')
