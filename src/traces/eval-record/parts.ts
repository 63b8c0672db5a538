// The pieces of an eval record that are made alike from a statelog and from a record.

import { UserError } from '../../errors/user-error.js'
import { asText, oneLine, shorten } from '../../text/format.js'
import { offeredTools } from '../../wire/tool-definitions.js'
import type { EvalEvent, EvalRecord, EvalValue } from './shape.js'

/** How much an eval record keeps. */
export interface EvalLimits {
  /** The length of argument and output previews; 0 keeps all. Default 200. */
  previewChars?: number
}

/** The warning that comes with an input taken from the first request. */
export const INFERRED_INPUT =
  'No evalValue() was recorded, so the input is inferred. Call evalValue(input) in the agent to record the real one.'
/** The warning that comes with an output taken from the last reply. */
export const INFERRED_OUTPUT =
  'No evalOutput() was recorded, so the output is inferred. Call evalOutput(reply) in the agent to record the real one.'

/** The limits with their defaults. `maxValueBytes` is the most JSON in an input or output. */
export function limitsOf({ previewChars = 200 }: EvalLimits): { previewChars: number; maxValueBytes: number } {
  const variable = 'STATELOG_EVAL_MAX_VALUE_BYTES'
  const given = process.env[variable]?.trim() || '100000'
  const maxValueBytes = Number(given)
  if (Number.isSafeInteger(maxValueBytes) && maxValueBytes >= 1) return { previewChars, maxValueBytes }
  throw new UserError(`${variable} is "${oneLine(given)}". Give a whole number of at least 1.`)
}

/** A value as text of at most `chars` characters; 0 keeps all. */
export function preview(value: unknown, chars: number): string {
  return chars === 0 ? asText(value) : shorten(asText(value), chars)
}

/** The entry as it is, or with the longest start of its value's text that serialises within `maxBytes`. */
export function capped(entry: EvalValue, maxBytes: number): EvalValue {
  const fits = (value: unknown): boolean => Buffer.byteLength(JSON.stringify(value ?? null)) <= maxBytes
  if (fits(entry.value)) return entry
  const text = asText(entry.value)
  const start = (length: number): string => text.slice(0, length).replace(/[\ud800-\udbff]$/, '')
  let [low, high] = [0, Math.min(text.length, maxBytes)]
  while (low < high) {
    const middle = Math.ceil((low + high) / 2)
    if (fits(start(middle))) low = middle
    else high = middle - 1
  }
  return { ...entry, value: start(low), truncated: true }
}

/** The names of the tools that a request offered, in any provider's shape. */
export function toolNames(tools: unknown): string[] {
  return offeredTools(tools).map((tool) => tool.name)
}

/** The counts and sums of some events. */
export function metricsOf(events: readonly EvalEvent[]): EvalRecord['metrics'] {
  const calls = events.filter((event) => event.kind === 'llm')
  const ends = events.filter((event) => event.kind === 'tool_end')
  const counts = new Map<string, number>()
  for (const { tool } of ends) counts.set(tool, (counts.get(tool) ?? 0) + 1)
  const total = (key: 'tokensIn' | 'tokensOut' | 'costUsd'): number =>
    calls.reduce((sum, call) => sum + (call[key] ?? 0), 0)
  return {
    llmCalls: calls.length,
    toolStarts: events.length - calls.length - ends.length,
    toolEnds: ends.length,
    models: [...new Set(calls.flatMap((call) => call.model ?? []))].sort(),
    tokensInTotal: total('tokensIn'),
    tokensOutTotal: total('tokensOut'),
    costUsdTotal: total('costUsd'),
    toolCounts: Object.fromEntries(counts),
  }
}
