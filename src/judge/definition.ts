// The inside of a judge. Users see only `Judge`, so that the rest can change.
import type { RunRecord, Verdict } from '../record/schema.js'
import type { Judge, Probe } from './types.js'

/** One reading of a judge. */
export interface Sample {
  verdict: Exclude<Verdict, 'SKIP'>
  /** Null if the judge gave none. */
  score: number | null
  evidence: string | null
  /** The model as served. */
  model?: string | null
  /** A reply that held no usable verdict. */
  reply?: string
}

/** A judge with what it takes to run it. */
export interface Definition extends Judge {
  /** A hash of all that decides its verdicts. */
  readonly sha256: string
  readonly samples: number
  /** Its function takes no record, so its verdict is about the world. */
  readonly ignoresRecord?: boolean
  readonly timeout: number
  readonly probes: readonly Probe[]
  /** Null for a code judge. */
  readonly rubric: {
    text: string
    sha256: string
    ref: string | null
    version: string | null
    temperature: number | null
  } | null
  /** It may throw, which is an `ERROR`. */
  sample(record: RunRecord, signal: AbortSignal): Promise<Sample>
}

/** Whether a value came from `judge()`, in any copy of this package. */
export function isJudge(value: unknown): value is Definition {
  const { sample, sha256 } = (value ?? {}) as Partial<Definition>
  return typeof sample === 'function' && typeof sha256 === 'string'
}
