// What `trend` finds: plain JSON, printed as it is by `trend --json`.
import type { Counts } from '../../store/schema.js'
import type { ComparedRun } from '../diff/types.js'

/** What a mark on the trend can be about, besides a rationale. */
export type Setting = 'prompt' | 'model' | 'judge' | 'dataset'

/** Something that is new since the run before. */
export interface TrendMark {
  kind: Setting | 'rationale'
  /** It can hold users' text. */
  detail: string
}

/** One run on the trend. */
export interface TrendPoint extends ComparedRun {
  cases: Counts
  /** Each judge's pass rate and mean score. */
  judges: { name: string; pass_rate: number | null; mean: number | null }[]
  judge_cost_usd: number | null
  /** The mean length of an output, in characters. */
  output_length: number | null
  /** The mean share of an output's words that are in its judge's rubric. */
  rubric_vocabulary: number | null
  marks: TrendMark[]
}
