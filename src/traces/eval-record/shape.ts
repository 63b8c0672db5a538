// Agency's eval record, version 2. Times are milliseconds after the trace began, and null where it has no clock.

type Text = string | null
type KnownNumber = number | null

/** A recorded or inferred input or output. */
export interface EvalValue {
  value: unknown
  threadId: Text
  tMs: KnownNumber
  /** The value was over the cap, and is now the start of its text. */
  truncated?: true
}

/** A model call, or a tool's start or end. */
export type EvalEvent = { tMs: KnownNumber; threadId: Text; spanId: Text; parentSpanId: Text } & (
  | {
      kind: 'llm'
      model: Text
      tools: string[]
      durationMs: KnownNumber
      costUsd: KnownNumber
      tokensIn: KnownNumber
      tokensOut: KnownNumber
    }
  | { kind: 'tool_start'; tool: string; argsPreview: string; model: Text }
  | { kind: 'tool_end'; tool: string; outputPreview: string; durationMs: KnownNumber }
)

/** A point at which the agent had to ask for approval. */
export interface EvalInterrupt {
  interruptId: string
  kind: Text
  message: Text
  data: unknown
  outcome: 'approved' | 'rejected' | 'propagated' | 'unresolved'
  resolvedBy: 'handler' | 'user' | 'policy' | 'ipc' | null
  thrownAtMs: KnownNumber
  resolvedAtMs: KnownNumber
}

/** A small summary of one trace. */
export interface EvalRecord {
  traceId: string
  recordVersion: 2
  formatVersion: number
  durationMs: KnownNumber
  source: string
  evalValues: EvalValue[]
  evalOutputs: EvalValue[]
  threads: {
    threadId: string
    threadType: 'thread' | 'subthread'
    parentThreadId: Text
    label: Text
    session: Text
    hidden: boolean
    createdAtMs: KnownNumber
  }[]
  events: EvalEvent[]
  interrupts: EvalInterrupt[]
  errors: { tMs: KnownNumber; errorType: string; message: string; spanId: Text }[]
  /** Tool starts that lack an end. */
  incomplete: { tool: string; startedAtMs: KnownNumber; spanId: Text; threadId: Text }[]
  metrics: {
    llmCalls: number
    toolStarts: number
    toolEnds: number
    models: string[]
    tokensInTotal: number
    tokensOutTotal: number
    costUsdTotal: number
    /** Counts ends only. */
    toolCounts: Record<string, number>
  }
  warnings: string[]
}
