// A trace is someone else's JSON, so any field may be absent or of another type. These read one as what it should be.
import { isObject, parseArguments, rawSlice } from '../json/raw.js'
import type { Block, LlmCall, ToolCall } from '../record/schema.js'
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

/** A keyword without what an edit by hand can add to it: capitals, spaces or a period. */
export const bareWord = (word: string): string => word.normalize('NFKC').trim().replace(/\.$/, '').toLowerCase()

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

/** A value as JSON, cut from the `source` that holds it at `path`, since parsing rounds a long number. */
export const jsonAt = (value: unknown, source: string, ...path: (string | number)[]): string =>
  (/\d{16}/.test(JSON.stringify(value) ?? '') && rawSlice(source, path)?.text) || JSON.stringify(value ?? {})

/** A call's token fields, from an input count that includes the cached tokens. */
export function tokensWithin(
  input: number | null,
  output: number | null,
  read: number | null,
  written: number | null,
): Pick<LlmCall, 'input_tokens' | 'output_tokens' | 'cache_read_input_tokens' | 'cache_write_input_tokens'> {
  const cached = (read ?? 0) + (written ?? 0)
  return {
    // A smaller input shows a writer that leaves them out after all.
    input_tokens: input !== null && input >= cached ? input - cached : input,
    output_tokens: output,
    cache_read_input_tokens: read,
    cache_write_input_tokens: written,
  }
}

/** The text blocks of a reply, joined. */
export const textOfBlocks = (blocks: readonly Block[]): string =>
  blocks.map((block) => (block.type === 'text' ? block.text : '')).join('')
