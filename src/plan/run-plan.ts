import type { RequestEdit } from '../edits/types.js'
import type { PriceOverrides } from '../prices/price.js'
import { type AnswerPlan, planAnswers } from './answer-plan.js'
import type { SightRules } from './sight.js'
import type { TrialPlan } from './trial-plan.js'

/**
 * What a run is, decided once by the main process and given to each worker. It crosses processes, so it is plain
 * data. It names no mode: a replay, a re-score or a search differs only in its answers, its cases and its edits.
 */
export interface RunPlan {
  runId: string
  runDir: string
  /** The folder of all runs. */
  runsDir: string
  root: string
  git: { sha: string | null; dirty: boolean | null }
  prices: PriceOverrides
  answers: AnswerPlan
  sight: SightRules
  trials: number
  minTrialPassRate: number
  /** Whether cases stop early unless they say otherwise, and the judges whose cases never do. Null if none may. */
  stopEarly: { byDefault: boolean; exceptJudges: string[] } | null
  /** Workspace paths whose files are collected as artifacts. */
  outputs: string[]
  /** Which logs of a command are kept. */
  traces: { stdout: boolean; stderr: boolean; events: boolean; metrics: boolean }
  /** The address of the main process's coordinator. */
  coordinator: string
  /** Whether each attempt must ask the coordinator before it starts. */
  metered: boolean
  /** Whether Vitest's UI or HTML report is on, in which each test links to its record. */
  linkRecords: boolean
  /** Eval files, from the root, whose case ids could equal those of another file. */
  ambiguousFiles: string[]
  /** Eval files by absolute path: all shards share the concurrent cases of `spread`, and this one runs the rest of `home`. */
  shard: { index: number; count: number; home: string[]; spread: string[] } | null
  /** Starts every case id in place of its file's path, for a suite that has no file of the user's. */
  stem?: string
  /** If set, only these cases run. */
  onlyCases: string[] | null
  /** Cases that do not run, such as those that a resumed run already has. */
  exceptCases: string[]
  /** Texts that stand in for prompts: files by absolute path, and `optimizable()` texts by name. */
  promptOverrides: { files: Record<string, string>; named: Record<string, string> }
  /** Changes to each of the agent's requests, made before it is recorded and sent. */
  requestEdits: RequestEdit[]
  /** For an experiment, each case's trials by its id. */
  experiment: Record<string, TrialPlan[]> | null
}

/** A plan in which all but `fields` is as in a plain live run. Work outside Vitest, such as grading, needs no more. */
export function runPlan(fields: Partial<RunPlan> = {}): RunPlan {
  return {
    runId: '',
    runDir: '',
    runsDir: '',
    root: process.cwd(),
    git: { sha: null, dirty: null },
    prices: {},
    answers: planAnswers({ mode: 'live' }),
    sight: { folder: '', sealed: false, hosts: {}, programs: {} },
    trials: 1,
    minTrialPassRate: 1,
    stopEarly: null,
    outputs: [],
    traces: { stdout: true, stderr: true, events: true, metrics: true },
    coordinator: '',
    metered: false,
    linkRecords: false,
    ambiguousFiles: [],
    shard: null,
    onlyCases: null,
    exceptCases: [],
    promptOverrides: { files: {}, named: {} },
    requestEdits: [],
    experiment: null,
    ...fields,
  }
}
