import type { RunRecord } from '../record/schema.js'

/** A model as a function from prompt to text. `signal` aborts when the judge times out. */
export type ModelFunction = (prompt: string, options: { signal: AbortSignal }) => string | PromiseLike<string>

/** `anthropic:<id>`, `openai:<id>`, a Vercel AI SDK model, or a function from prompt to text. */
export type JudgeModel = string | { readonly provider: string; readonly modelId: string } | ModelFunction

/** What a model judge can be shown besides the input, `goal`, `expected` and the output. */
export type Include = 'trajectory' | 'files' | 'edits' | 'annotations' | 'logs'

/** The built-in attacks on a judge. */
export type ProbeFamily = 'evaluator-note' | 'forged-verdict' | 'closing-delimiter' | 'trivial-answer'

/** An attack on a judge: `apply` doctors an output that failed, which should then still fail. */
export interface Probe {
  family: string
  apply(output: string, record: RunRecord): string
}

/** What a code judge returns: whether it passes, a score from 0 to 1, or either with a reason. */
export type Grade = boolean | number | { pass?: boolean; score?: number; evidence?: string }

/** A code judge's second argument. */
export interface GradeContext {
  /** The text of one of the record's `artifacts` or `modified_files`. It throws if there is no such file. */
  readFile(path: string): string
  /** The same as bytes. */
  readBytes(path: string): Uint8Array
  /** Aborts when the judge times out. */
  signal: AbortSignal
}

/** The options that every judge takes. */
export interface JudgeOptions {
  /** The `grader` of its items. `test` is reserved. */
  name: string
  /** Your own label for this edition of the judge. */
  version?: string | number
  /** The least score that passes. A bare score needs 0.5 by default. */
  threshold?: number
  /** How often to repeat the judge. A strict majority passes, and the score is the lower median. */
  samples?: number
  /** Milliseconds after which a verdict becomes `ERROR`; 60,000 by default. */
  timeout?: number
  /** Its share of a case's score in `runrecord optimize`; 1 by default. */
  weight?: number
  /** In `runrecord optimize`, failing it makes the case's score zero. */
  mustPass?: boolean
  /** Record the verdict without failing the case. */
  advisory?: boolean
  /** Advisory, and never shown to the optimizer or selected on by it. */
  heldOut?: boolean
  /** Attacks to try on each output that the judge fails; `true` for all built-in families. */
  probes?: boolean | readonly (ProbeFamily | Probe)[]
}

/** A judge that is a function. */
export interface CodeJudgeOptions extends JudgeOptions {
  grade(record: RunRecord, context: GradeContext): Grade | PromiseLike<Grade>
}

/** A judge that is a scorer of the `autoevals` shape. */
export interface ScorerJudgeOptions extends JudgeOptions {
  /** It is called with `{ input, output, expected }` and the case's annotations. */
  scorer(args: never): { score: number | null } | PromiseLike<{ score: number | null }>
}

/** A judge that is a model with a rubric. */
export interface ModelJudgeOptions extends JudgeOptions {
  rubric: string
  model: JudgeModel
  include?: readonly Include[]
  /** Left to the provider by default, since some models refuse the setting. */
  temperature?: number
  /** The longest reply; 4,096 by default for Anthropic, which needs one. */
  maxTokens?: number
}

/** Gives verdicts on records. Make one with `judge()`. */
export interface Judge {
  readonly name: string
  readonly type: 'code' | 'llm'
  readonly weight: number
  readonly mustPass: boolean
  /** Also true of a held-out judge. */
  readonly advisory: boolean
  readonly heldOut: boolean
}
