export type { Conclusion, Difference, Flip, GraderDiff, RunDiff } from './analysis/diff/types.js'
export { diffRuns } from './analysis/diff-stored.js'
export type {
  Assertion,
  Block,
  Gap,
  Grading,
  LlmCall,
  RecordedFile,
  RunRecord,
  Status,
  Step,
  Thread,
  ToolCall,
  Turn,
  Usage,
  Verdict,
} from './record/schema.js'
export { llmCallSchema, recordSchema, toolCallSchema } from './record/schema.js'
export { listRuns } from './store/find-runs.js'
export { type OpenOptions, openRun, type StoredRun } from './store/open-run.js'
export type { Counts, GateResult, Item, RunConfig, RunResult } from './store/schema.js'
export { configSchema, itemSchema, resultSchema } from './store/schema.js'
export { readTrace } from './traces/read.js'
