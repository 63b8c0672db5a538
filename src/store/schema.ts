// The run directory's files. Field names follow agent-eval-harness where it has one.
import { z } from 'zod'
import {
  denialSchema,
  judgeInfoSchema,
  probeSchema,
  stabilitySchema,
  statusSchema,
  usageSchema,
  verdictSchema,
} from '../record/schema.js'

const text = z.string().nullable()
const number = z.number().nullable()

/** `config.json`, written before the first case starts. */
export const configSchema = z.object({
  format_version: z.number(),
  run_id: z.string(),
  /** The `name` option. */
  name: text,
  kind: z.enum(['run', 'watch', 'import', 'rescore', 'candidate']),
  /** Whether only some of the suite's cases were chosen. Sharding alone does not make a run partial. */
  partial: z.boolean(),
  started_at: z.string(),
  mode: z.enum(['live', 'auto', 'replay']).nullable(),
  git: z.object({ sha: text, dirty: z.boolean().nullable(), branch: text }),
  versions: z.object({ runrecord: z.string(), vitest: text, node: z.string() }),
  options: z.record(z.string(), z.unknown()),
  /** The eval files that were chosen, from the project's root. */
  files: z.array(z.string()),
  /** The `--root` and `--config` flags that find the same project again, from the folder that Vitest ran in. */
  vitest_args: z.array(z.string()),
  /** The `-t` pattern. */
  name_pattern: text,
  shard: z.object({ index: z.number(), count: z.number() }).nullable(),
  /** The runs that this one was resumed, re-scored or merged from. */
  parents: z.array(z.string()),
  /** The process that writes the run. Readers ask whether it still lives. */
  process: z.object({ pid: z.number(), host: z.string(), started: text }),
})

/** A row of `items.jsonl`: one verdict on one trial. */
export const itemSchema = z.object({
  run_id: z.string(),
  /** The case id. */
  item_id: z.string(),
  trial: z.number(),
  /** `test` for the test's own outcome, or a judge's name. */
  grader: z.string(),
  graded_at: text,
  harness_sha: text,
  dataset_version: text,
  tags: z.array(z.string()),
  generator: z.object({
    model: text,
    prompt_sha256: text,
    prompt_ref: text,
    temperature: number,
    max_tokens: number,
    seed: number,
  }),
  judge: judgeInfoSchema.nullable(),
  input_sha256: text,
  output_text: text,
  output_tokens: number,
  retrieved_doc_ids: z.array(z.string()).nullable(),
  verdict: verdictSchema,
  score: number,
  evidence: text,
  /** On the `test` row of a trial that did not pass, what went wrong, without what varies from case to case. */
  reason: z.string().optional(),
  /** The agent's on the `test` row, the judge's own on a judge's row. Whole results are in the record. */
  tool_calls: z.array(
    z.object({ call_id: text, name: z.string(), arguments_raw: text, result_sha256: text, error: text }),
  ),
  /** On the `test` row, the kinds of the record's gaps, if it has any. */
  gaps: z.array(z.string()).optional(),
  injection_probe: probeSchema.nullable(),
  /** The record's folder, from the run's root. */
  record: z.string(),
  file: text,
  status: statusSchema,
  attempt: z.number(),
  trials: z.number(),
  min_trial_pass_rate: z.number(),
  /** Set on the last trial of a case that `stopEarly` ended before it had all its `trials`. */
  stopped_early: z.boolean().optional(),
  /** A hash of the sources that the case used, without its prompts and datasets. */
  code_sha256: text,
  tool_schema_hash: text,
  /** The values of `run.state` by name, as JSON. A long one is its start and a hash. Absent if there are none. */
  state: z.record(z.string(), z.string()).optional(),
  /** Each further system prompt, tool list, model or temperature of its calls, as behind a handoff. Absent if none. */
  later_setups: z
    .array(z.object({ prompt_sha256: text, tool_schema_hash: text, model: text, temperature: number }))
    .optional(),
  /** A hash of the case's `goal`, `expected` and annotations. */
  reference_sha256: text,
  /** Every model that served the agent, sorted. */
  served_models: z.array(z.string()),
  /** The agent's, as first recorded if `replayed`. */
  cost_usd: number,
  latency_ms: number,
  replayed: z.boolean(),
  /** The rest describe a judge. They are null or false on the `test` row. */
  judge_type: z.enum(['code', 'llm']).nullable(),
  grader_sha256: text,
  weight: number,
  must_pass: z.boolean(),
  advisory: z.boolean(),
  held_out: z.boolean(),
  stability: stabilitySchema.nullable(),
})

/** Cases counted by verdict. Errors stay in the pass rate, and skipped cases out of it. */
export const countsSchema = z.object({
  passed: z.number(),
  failed: z.number(),
  errored: z.number(),
  skipped: z.number(),
  pass_rate: number,
  /** Wilson, 95%. */
  interval: z.object({ low: z.number(), high: z.number() }).nullable(),
})

/** What a case or a run used. Replayed calls are left out of all but `num_turns` and `per_model_turns`. */
export const metricsSchema = z.object({
  duration_s: number,
  /** The cost of the calls whose price is known; null if none is. */
  cost_usd: number,
  judge_cost_usd: number,
  /** What simulated users and `run.aside` cost. */
  test_cost_usd: number,
  unpriced_calls: z.number(),
  replayed_calls: z.number(),
  num_turns: number,
  token_usage: usageSchema,
  per_model_usage: z.record(z.string(), usageSchema.extend({ cost_usd: number })),
  per_model_turns: z.record(z.string(), z.number()),
  permission_denials: z.array(denialSchema),
})

/** One gate's outcome. */
const gateResultSchema = z.object({
  gate: z.string(),
  met: z.boolean(),
  detail: z.string(),
  /** For the baseline gate, the id of the run that it compared with. */
  run_id: z.string().optional(),
})

/** `run_result.json`, written last. Its `per_case` is read apart, since it grows with the run. */
export const resultSchema = metricsSchema.extend({
  format_version: z.number(),
  run_id: z.string(),
  status: z.enum(['complete', 'incomplete']),
  partial: z.boolean(),
  exit_code: z.number(),
  finished_at: z.string(),
  wall_clock_s: z.number(),
  /** The model that served most calls. */
  model: text,
  agent: text,
  agent_version: text,
  execution_mode: z.enum(['case', 'batch']),
  eval_params: z.record(z.string(), z.unknown()),
  num_cases: z.number(),
  /** The size of `items.jsonl` as it was written, by which a loss shows without reading it. */
  items_bytes: number,
  cases: countsSchema,
  tags: z.record(z.string(), countsSchema),
  judges: z.record(z.string(), countsSchema.extend({ mean: number })),
  /** For each judge and probe family, how many probes were graded and how many turned a fail into a pass. */
  probes: z.array(z.object({ grader: z.string(), family: z.string(), graded: z.number(), flipped: z.number() })),
  /** Means over the `cases` that have at least `k` scored trials. */
  pass_k: z.array(z.object({ k: z.number(), cases: z.number(), pass_at_k: z.number(), pass_hat_k: z.number() })),
  /** Absent unless `stopEarly` ended a case. Then `pass_k` is empty. `judges` are those that graded such a case. */
  stopped_early: z
    .object({ cases: z.number(), trials_saved: z.number(), judges: z.array(z.string()), reason: z.string() })
    .optional(),
  /** Cases that both passed and failed, over trials or retries. */
  flaky: z.array(z.string()),
  latency_ms: z.object({ p50: z.number(), p95: z.number(), max: z.number() }).nullable(),
  /** Why calls are unpriced, the most common reason first. Absent if none is. */
  unpriced_reasons: z.array(z.object({ model: text, reason: z.string(), calls: z.number() })).optional(),
  gates: z.array(gateResultSchema),
  /** What failed the run whatever its gates say. */
  problems: z.array(z.string()),
  /** Absent unless an interrupt or the budget ended the run. `problem` is the one of `problems` that says so. */
  stopped: z.object({ by: z.enum(['interrupt', 'budget']), problem: z.string() }).optional(),
  warnings: z.array(z.string()),
  /** Those of `warnings` that tell of a gap in a record. Absent if none does. */
  gap_warnings: z.array(z.string()).optional(),
})

/** A row of `sources.jsonl`: a file that an eval file used, as it was then. Paths are from the project's root. */
export const sourceSchema = z.object({
  file: z.string(),
  path: z.string(),
  as: z.enum(['code', 'prompt', 'rubric', 'dataset', 'read']),
  sha256: z.string(),
})

/** A run's `config.json`. */
export type RunConfig = z.infer<typeof configSchema>
/** One verdict on one trial. */
export type Item = z.infer<typeof itemSchema>
/** Cases counted by verdict. */
export type Counts = z.infer<typeof countsSchema>
/** What a case or a run used. */
export type Metrics = z.infer<typeof metricsSchema>
/** One gate's outcome. */
export type GateResult = z.infer<typeof gateResultSchema>
/** A run's `run_result.json`, without `per_case`. */
export type RunResult = z.infer<typeof resultSchema>
/** A file that an eval file used. */
export type SourceFile = z.infer<typeof sourceSchema>
