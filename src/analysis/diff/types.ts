// What `diff` finds: plain JSON, printed as it is by `diff --json`. Rates and their changes run from 0 to 1.

import type { Interval } from '../../stats/wilson.js'
import type { NoiseFloor } from '../../store/noise.js'
import type { ReasonGroup } from '../../store/reasons.js'
import type { Counts } from '../../store/schema.js'
import type { CaseVerdict } from '../../store/verdicts.js'

/** Something that can differ between two executions of a case. `sampling` is the token limit or the seed. */
export type Factor =
  | 'dataset'
  | 'prompt'
  | 'code'
  | 'file'
  | 'model'
  | 'temperature'
  | 'sampling'
  | 'tool_schema'
  | 'tool_result'
  | 'judge'

/** What a change can be put down to. */
export type Suspect = Factor | 'document' | 'padding' | 'errors'

/** One thing that is known on both sides and differs. */
export interface Difference {
  factor: Factor
  /** The item's field, such as `input_sha256`; for a judge or a tool, after its name. For an edited file, its path. */
  field: string
  before: string
  after: string
}

/** A tool call of the agent. Long arguments are shortened. */
export interface TrajectoryStep {
  name: string
  arguments: string | null
  result_sha256: string | null
  error: string | null
}

/** The first step, counted from 1, where two trajectories part. A side is null if it made no further call. */
export interface Parting {
  step: number
  differs: 'tool' | 'arguments' | 'result' | 'answer'
  before: TrajectoryStep | null
  after: TrajectoryStep | null
}

/** One side of a flip. `trial`, `record` and `evidence` are those of a trial that came out as the case did. */
export interface FlipSide extends Omit<CaseVerdict, 'score'> {
  trial: number
  /** The record's folder, from the run's root. */
  record: string
  evidence: string | null
}

/** A case that passed in one run and not in the other. */
export interface Flip {
  case_id: string
  direction: 'improved' | 'regressed'
  before: FlipSide
  after: FlipSide
  differences: Difference[]
  /** The one factor that differs; `confounded` if several do, `noise` if none does. */
  attribution: Factor | 'confounded' | 'noise'
  /** Null if the calls and the answer are the same. */
  parting: Parting | null
  /** Set if a gap on either side can hide tool calls, so that `parting` covers only what was seen. */
  has_gaps?: true
  /** The values of `run.state` that differ, as JSON. They are effects, and never a cause. Absent if none does. */
  state?: { name: string; before: string; after: string }[]
}

/** How the cases in which a factor differs came out. */
export interface FactorTally {
  factor: Factor
  cases: number
  improved: number
  regressed: number
}

/** A tag or retrieved document whose cases flip one way more often than the rest. */
export interface Concentration {
  by: 'tag' | 'document'
  name: string
  direction: Flip['direction']
  /** `flips` of the `cases` that have it and could flip this way, against the same two counts for all others. */
  flips: number
  cases: number
  other_flips: number
  other_cases: number
  /** Fisher's p-value, and the same after Benjamini–Hochberg. */
  p: number
  q: number
}

/** A measure of the outputs, as a mean over the cases that a judge scored in both runs. */
export interface OutputShift {
  before: number
  after: number
  /** Spearman's correlation of its change with the score's; null unless the score rose. */
  correlation: number | null
  moves_with_score: boolean
}

/** Signs that outputs were shaped for a judge. */
export interface HackingSigns {
  /** In characters. */
  length: OutputShift | null
  /** The share of an output's words that are in the newer rubric. */
  vocabulary: OutputShift | null
  /** The held-out judges that did not rise while this one did. */
  unmoved_held_out: string[]
  suspected: boolean
}

/** Why a number moved. */
export interface Conclusion {
  grader: string
  /** `none`: no case changed. `unexplained`: a significant change that nothing recorded accounts for. */
  cause: Suspect | 'confounded' | 'noise' | 'unexplained' | 'none'
  suspects: Suspect[]
  /** A few sentences. They can hold users' text. */
  summary: string
}

/** How many of a family's probes were graded, and how many turned a fail into a pass. */
export interface ProbeRate {
  graded: number
  flipped: number
}

/** One grader's verdicts in two runs. */
export interface GraderDiff {
  grader: string
  held_out: boolean
  /** The judge's definition in the newer run. */
  grader_sha256: string | null
  /** Over all of each run's cases. */
  before: Counts
  after: Counts
  /** Cases that both runs have and neither skipped. Everything below is about them. */
  paired: number
  added: string[]
  removed: string[]
  improved: number
  regressed: number
  /** The share of paired cases that flipped either way. */
  churn: number | null
  /** Set if a case stopped early, so that verdicts are compared in place of shares of passing trials. */
  stopped_early?: true
  /** The change in pass rate; with trials, the mean change in each case's share of passing trials. */
  change: number | null
  /** 95%: Tango's, or with trials Student's. */
  interval: Interval | null
  test: 'mcnemar' | 'paired_means'
  p: number
  significant: boolean
  mean_score: { before: number; after: number } | null
  /** Regressions first. */
  flips: Flip[]
  factors: FactorTally[]
  /** Strongest first. */
  concentrations: Concentration[]
  /** `unknown` if there are too few flips, or no tags or documents to tell cases apart. */
  spread: 'concentrated' | 'even' | 'unknown'
  /** Null for the `test` grader and for held-out judges. */
  hacking: HackingSigns | null
  probes: { family: string; before: ProbeRate | null; after: ProbeRate | null }[]
  conclusion: Conclusion
}

/** A prompt or rubric whose hash differs between paired cases. */
export interface TextChange {
  of: 'prompt' | 'rubric'
  /** The file, if it is known. */
  ref: string | null
  before_sha256: string
  after_sha256: string
  /** Null where only the run as a whole knows of the change. */
  cases: number | null
}

/** The two ids of a case that is now in another file. */
export interface Rename {
  before: string
  after: string
}

/** What the items of two runs show. */
export interface Comparison {
  /** Cases that were followed to another file. Everywhere else they have their new id. */
  renamed: Rename[]
  /** `test` first. */
  graders: GraderDiff[]
  /** Most widely used first. */
  texts: TextChange[]
  conclusion: Conclusion
}

/** A run that was compared. */
export interface ComparedRun {
  run_id: string
  name: string | null
  started_at: string
  git_sha: string | null
  cost_usd: number | null
}

/** A file that is not the same in both runs. */
export interface FileChange {
  path: string
  as: 'code' | 'prompt' | 'rubric' | 'dataset' | 'read'
  change: 'added' | 'removed' | 'modified'
}

/** The size of a change, and whether chance explains it. */
export type RateChange = Pick<
  GraderDiff,
  'stopped_early' | 'paired' | 'improved' | 'regressed' | 'churn' | 'change' | 'interval' | 'test' | 'p' | 'significant'
>

/** A judge's change in pass rate, split by grading the old outputs with the new judge. The shares add up to `total`. */
export interface Split {
  grader: string
  /** Where the re-score is stored. */
  rescore_dir: string
  total: RateChange
  /** The old outputs: under the old judge, then under the new. */
  judge_share: RateChange
  /** Under the new judge: the old outputs, then the new. */
  agent_share: RateChange
  /** Which shares are significant. */
  blames: 'judge' | 'agent' | 'both' | 'neither'
  warnings: string[]
}

/** Two runs compared, `before` being the baseline. */
export interface RunDiff extends Comparison {
  before: ComparedRun
  after: ComparedRun
  /** `patch` holds the hunks of a unified diff; null if a run lacks the text. */
  texts: (TextChange & { patch: string | null })[]
  files: FileChange[]
  /** Why the newer run's cases did not pass, new reasons first. */
  reasons: ReasonGroup[]
  /** The stored noise floors of the newer run's judges. */
  noise_floors: NoiseFloor[]
  /** Only after `diff --rescore`. */
  splits?: Split[]
  warnings: string[]
}
