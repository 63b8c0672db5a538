export type {
  Assertion,
  Block,
  Grading,
  LlmCall,
  RunRecord,
  Status,
  Step,
  Thread,
  ToolCall,
  Verdict,
} from './record/schema.js'
export { llmCallSchema, recordSchema, toolCallSchema } from './record/schema.js'
export { listRuns } from './store/find-runs.js'
export { type OpenOptions, openRun, type StoredRun } from './store/open-run.js'
export type { Item, RunConfig, RunResult } from './store/schema.js'
export { configSchema, itemSchema, resultSchema } from './store/schema.js'
export { readTrace } from './traces/read.js'
