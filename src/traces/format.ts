import type { RunRecord } from '../record/schema.js'

/** The trace formats that can be read. A record's `source` is one of these. */
export type FormatName = 'claude-code' | 'codex' | 'statelog' | 'otlp'

/** Builds a record from a trace's events as they come. It never throws, and skips what it does not know. */
export interface TraceReader {
  /** `line` is the JSON text that `event` was parsed from. */
  push(event: unknown, line: string): void
  /** The record so far, which later events leave alone. Its status is `killed` until the trace's ending arrives. */
  record(): RunRecord
}

/** An event, or the share of one that belongs to a single trace. A null `traceId` means the trace before it. */
export interface TracePart {
  traceId: string | null
  event: unknown
  line: string
}

/** One trace format. */
export interface TraceFormat {
  name: FormatName
  /** Whether only this format has such an event. */
  recognises(event: Record<string, unknown>): boolean
  /** Where an event has its type, and the types that the reader acts on. */
  types?: { of(event: Record<string, unknown>): unknown; known: readonly string[] }
  split(event: Record<string, unknown>, line: string): TracePart[]
  reader(): TraceReader
}
