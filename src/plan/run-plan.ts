import type { PriceOverrides } from '../prices/price.js'

/** Whether model calls go out: always, only when the cache has no answer, or never. */
export type Mode = 'live' | 'auto' | 'replay'

/** What the main process tells each worker about the run in progress. It crosses processes, so it is plain data. */
export interface RunPlan {
  runId: string
  runDir: string
  /** The folder of all runs. */
  runsDir: string
  root: string
  git: { sha: string | null; dirty: boolean | null }
  prices: PriceOverrides
  mode: Mode
  /** Where replayed answers come from: stored runs, newest first, and cache folders. */
  replaySource: { runs: { dir: string; started_at: string }[]; caches: string[] }
  /** Request fields (dotted paths) and text (patterns) that replay does not compare. */
  replayIgnore: (string | RegExp)[]
  trials: number
  minTrialPassRate: number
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
  /** For a re-score, the stored run that stands in for the agent. */
  rescoreFrom: string | null
  /** Starts every case id in place of its file's path, for a suite that has no file of the user's. */
  stem?: string
  /** If set, only these cases run. */
  onlyCases: string[] | null
  /** Cases that do not run, such as those that a resumed run already has. */
  exceptCases: string[]
  /** Texts that stand in for prompts: files by absolute path, and `optimizable()` texts by name. */
  promptOverrides: { files: Record<string, string>; named: Record<string, string> }
}
