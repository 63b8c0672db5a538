// What the page is given, by a report file or by `runrecord view`.

import type { EarlierLabels } from '../../src/analysis/calibration/types.js'
import type { RunDiff } from '../../src/analysis/diff/types.js'
import type { TrendPoint } from '../../src/analysis/trend/types.js'
import type { Status, Verdict } from '../../src/record/schema.js'
import type { StoredRun } from '../../src/store/open-run.js'
import type { PairwiseResult } from '../../src/store/pairwise.js'
import type { RunConfig, RunResult } from '../../src/store/schema.js'
import type { CaseVerdict } from '../../src/store/verdicts.js'
import type { WhyResult } from '../../src/store/why.js'
import type { Variant } from '../terminal/variants.js'

/** What one grader made of one case. `reason` is the start of the evidence in `trial`, unless that passed. */
export interface Graded extends CaseVerdict {
  name: string
  /** Whether its verdict is only advice, which fails no case. */
  advisory: boolean
  /** The trial that best explains the verdict, and on which the case opens. */
  trial: number
  reason: string | null
  trials: [trial: number, verdict: Verdict][]
}

/** One case in the index: enough to list, search and filter without its records. */
export interface Row {
  id: string
  /** That of a trial that came out as the case did. */
  status: Status
  test: Graded
  /** The reason that it is grouped under; null if it passed or was skipped. */
  group: string | null
  judges: Graded[]
  tags: string[]
  tools: string[]
  /** Whether one of its trials has a gap. */
  has_gaps: boolean
  /** The start of the final message. */
  output: string | null
  /** The latency of each trial that was timed. A replayed one has that of its recording. */
  latencies: [ms: number, replayed: boolean][]
  /** The mean over the trials. */
  cost_usd: number | null
}

/** A run, apart from its cases. */
export interface ReportHead {
  status: StoredRun['status']
  config: Omit<RunConfig, 'process' | 'vitest_args'>
  result: RunResult | null
  trend: TrendPoint[]
  /** The labels that this run's judges got in earlier runs. */
  earlier_labels: EarlierLabels[]
  /** What could not be read. */
  notices: string[]
}

/** A run against its baseline. */
export interface Compared {
  diff: RunDiff
  pairwise: PairwiseResult | null
  /** The run's newest result of `runrecord why`, which may be for another baseline. */
  why: WhyResult | null
}

/** Which of two compared runs a record belongs to. */
export type Side = 'run' | 'baseline'

/** The line of JSON before a frame's bytes. An artifact belongs to the record before it. */
export interface FrameHead {
  side: Side
  id: string
  bytes: number
  holds: 'record' | 'artifact' | 'problem'
  /** An artifact's `stored` path. */
  path?: string
}

/** One run in the list of `runrecord view`. */
export interface RunEntry {
  /** Its folder, from the runs directory. */
  key: string
  /** It changes whenever the run has more to show. */
  revision: string
  /** It changes with the run's `review.yaml`. */
  review_revision: string
  status: StoredRun['status']
  config: Pick<RunConfig, 'run_id' | 'name' | 'kind' | 'partial' | 'started_at' | 'git'>
  result: Pick<RunResult, 'cases' | 'cost_usd' | 'model' | 'partial'> | null
}

/** A report stops embedding records at this size of file, or once it has read this much. */
export const LIMITS = { fileBytes: 50 * 2 ** 20, recordBytes: 256 * 2 ** 20, artifactBytes: 2 ** 20 }

/** What the page of `runrecord compare` shows. A case has a verdict for each version, or null where it did not run. */
export interface VersionsPage {
  variants: Variant[]
  cases: { id: string; verdicts: (Verdict | null)[] }[]
}
