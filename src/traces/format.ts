import type { PriceOverrides } from '../prices/price.js'
import type { RunRecord } from '../record/schema.js'

/** The trace formats that can be read while a command writes them. */
export type FormatName = 'claude-code' | 'codex' | 'statelog' | 'otlp'

/** A JSON value of a trace, with the text that it was parsed from. */
export interface TraceEvent {
  event: Record<string, unknown>
  line: string
}

/** Builds a record from a trace's events as they come. It never throws, and skips what it does not know. */
export interface TraceReader {
  /** `line` is the JSON text that `event` was parsed from. */
  push(event: unknown, line: string): void
  /** The record so far, which later events leave alone. Its status is `killed` until the trace's ending arrives. */
  record(prices?: PriceOverrides): RunRecord
  /** The id that the trace shares with the others of its conversation. */
  conversationId?(): string | null
  /** Takes in the other files of a trace whose own `file` has been pushed. `read` gives nothing for a missing one. */
  readRelated?(file: string, read: (path: string) => Promise<TraceEvent[] | undefined>): Promise<void>
}

/** An event, or the share of one that belongs to a single trace. A null `traceId` means the trace before it. */
export interface TracePart {
  traceId: string | null
  /** What to call the case, where several traces are trials of one. */
  caseName?: string
  event: unknown
  line: string
}

/** One trace format. */
export interface TraceFormat<Name extends string = string> {
  /** The `source` of its records. */
  name: Name
  /** Whether only this format has such an event. */
  recognises(event: Record<string, unknown>): boolean
  /** Whether a file whose first event is this one has the format. Other formats have such events further on. */
  begins?(event: Record<string, unknown>): boolean
  /** Where an event has its type, and the types that the reader acts on. */
  types?: { of(event: Record<string, unknown>): unknown; known: readonly string[] }
  /** `traces` is how many the file has shown so far. It throws a `UserError` for an event that would be misread. */
  split(event: Record<string, unknown>, line: string, traces: number): TracePart[]
  reader(): TraceReader
}
