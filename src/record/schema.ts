// The record's shape. Stored fields are snake_case, and whatever is unknown is null, never zero.
// Workers import only the types of this file, so that they start without zod.
import { z } from 'zod'

const text = z.string().nullable()
const number = z.number().nullable()
/** A JSON value. What JSON cannot hold is written as a `{ $type }` marker. */
const value = z.unknown()

/** An error as stored. */
const errorSchema = z.object({ name: z.string(), message: z.string(), stack: z.string().optional() })

/** An error that ended an attempt. `diff` is Vitest's, of the expected and the received value. */
const failureSchema = errorSchema.extend({
  diff: z.string().optional(),
  /** For one of Vitest's own matchers: which use of one it was, and hashes of its subject and of what it claimed. */
  expectation: z.object({ nth: z.number(), subject_sha256: text, claim_sha256: z.string() }).optional(),
  /** For the same, the code of its subject, such as `balance` in `expect(balance).toBe(0)`. */
  subject: z.string().optional(),
})

/** One part of a model's reply, in one shape for all providers. `raw` holds provider fields that have no place here. */
export const blockSchema = z.discriminatedUnion('type', [
  z.object({ type: z.literal('text'), text: z.string(), raw: value.optional() }),
  z.object({ type: z.literal('reasoning'), text, raw: value.optional() }),
  z.object({ type: z.literal('refusal'), text: z.string() }),
  z.object({ type: z.literal('tool_call'), call_id: text, name: z.string(), arguments_raw: z.string() }),
  /** A tool that the provider ran itself, or that tool's result. */
  z.object({ type: z.literal('server_tool'), name: text, raw: value }),
  z.object({ type: z.literal('other'), raw: value }),
])

/** Token counts; `input` is uncached. */
export const usageSchema = z.object({ input: number, output: number, cache_read: number, cache_create: number })

/** One logical call to a model, with the SDK's retries folded in. */
export const llmCallSchema = z.object({
  /** The wire protocol or trace format that the call was read from. */
  protocol: text,
  /** The request's URL, without credentials. */
  url: text,
  /** The model as served. */
  model: text,
  requested_model: text,
  /** The model that the agent chose, where `compare` or `why` sent `requested_model` in its place. */
  replaced_model: z.string().optional(),
  response_id: text,
  /** The system prompt as sent, in the provider's shape. */
  system: value,
  /** The tool definitions as sent, in the provider's shape. */
  tools: value,
  /** Every other field of the request, as sent. */
  settings: z.record(z.string(), value).nullable(),
  temperature: number,
  max_tokens: number,
  seed: number,
  /** The whole history in the provider's shape, also where the provider kept part of it on its server. */
  request_messages: z.array(value).nullable(),
  response_blocks: z.array(blockSchema),
  text,
  /** The provider's own word. */
  stop_reason: text,
  /** Input tokens that were neither read from nor written to a cache. */
  input_tokens: number,
  /** Output tokens, reasoning included. */
  output_tokens: number,
  cache_read_input_tokens: number,
  cache_write_input_tokens: number,
  /** Tokens that were billed beside those: of failed tries, and of work on the server such as a compaction. */
  extra_usage: usageSchema.optional(),
  /** What all of its tries cost. */
  cost_usd: number,
  /** Why `cost_usd` is null, and what the parts that could be priced came to. */
  unpriced: z.object({ reason: z.string(), at_least_usd: z.number() }).nullable().optional(),
  streamed: z.boolean().nullable(),
  http_status: number,
  /** When the first try went out, in milliseconds after the record began. */
  started_at_ms: number,
  /** From the last try going out to its first content; null unless streamed. */
  time_to_first_token_ms: number,
  /** Time spent in all tries. Retry sleep and our own queueing are left out. */
  duration_ms: number,
  retries: z.number(),
  retry_sleep_ms: z.number(),
  /** Time that a rate-limit pause held this call back. Only format version 1 has any. */
  queued_ms: z.number(),
  /** The tries before the last. `inferred` means that no SDK header confirmed the next try as a retry. */
  failed_tries: z.array(
    z.object({
      started_at_ms: z.number(),
      duration_ms: z.number(),
      http_status: number,
      error: z.string(),
      inferred: z.boolean(),
    }),
  ),
  error: text,
  /**
   * What ended the call: the `provider`'s error, a broken `connection`, a reply that was `cut_off`, the caller's own
   * `timeout`, the caller who `cancelled` it, the case being `stopped`, or a `refusal` of ours, as in replay.
   */
  error_kind: z
    .enum(['provider', 'connection', 'cut_off', 'timeout', 'cancelled', 'stopped', 'refusal'])
    .nullable()
    .default(null),
  /** The reply could not be decoded, so it may hold tool calls that the record lacks. */
  undecoded: z.boolean(),
  /** Answered from the replay cache. Cost and timings are those first recorded. */
  replayed: z.boolean(),
  thread_id: text,
  /** For a judge's call, the judge's name. */
  judge: text,
})

/** Where a request for approval stands. It is `answered` if the answer reads as neither a yes nor a no. */
const approvalStatusSchema = z.enum(['asked', 'granted', 'rejected', 'answered'])

/** One call to a tool: what the model sent, what the handler saw, and what came back. */
export const toolCallSchema = z.object({
  call_id: text,
  name: z.string(),
  /** The provider's exact text; null if a handler ran without a captured request for it. */
  arguments_raw: text,
  /** False where the source had already re-serialised the arguments. */
  arguments_verbatim: z.boolean(),
  /** `arguments_raw` through `JSON.parse`; null if it is not JSON. Empty text reads as `{}`. */
  arguments_parsed: value,
  /** The handler's first argument as it was on entry; null unless `handler_observed`. */
  arguments_received: value,
  handler_observed: z.boolean(),
  /** What the handler returned or, where none was observed, what the model was sent. */
  result_raw: value,
  /** What the model was sent as this call's result. */
  result_sent: value,
  /** Whether a result or an error is known. It tells a null result from an unknown one. */
  completed: z.boolean(),
  error: text,
  /** What the handler threw in earlier tries, where the agent called it again. */
  earlier_errors: z.array(z.string()),
  started_at_ms: number,
  duration_ms: number,
  /** Index in `llm_calls` of the model call that asked for it. */
  llm_call: number,
  /** Index in `llm_calls` of the first model call whose request held the result. */
  result_seen_by: number,
  thread_id: text,
  /** Where the result came from; `provider` for a tool that the provider runs. Null if unknown. */
  answered_by: z.enum(['handler', 'recording', 'mock', 'denial', 'provider']).nullable().default(null),
  /** Absent unless the call was seen to need approval. */
  approval: approvalStatusSchema.optional(),
})

/** A sub-agent. */
const threadSchema = z.object({
  id: z.string(),
  label: text,
  parent_id: text,
  started_at_ms: number,
  duration_ms: number,
})

/** One matcher's verdict. `pass` is the assertion's outcome, with `.not` applied. */
const assertionSchema = z.object({
  matcher: z.string(),
  args: z.array(value),
  negated: z.boolean(),
  soft: z.boolean(),
  pass: z.boolean(),
  message: text,
  /** What a failure is about, such as a tool and its argument. Failures are grouped by it. */
  about: z.string().optional(),
  /** The turn that it is about, counted from 1, if it is not about the whole record. */
  turn: z.number().optional(),
  /** It was made inside the agent, the user or a state's reader, so a re-score does not make it again. */
  in_callback: z.boolean().optional(),
})

/** How a trial or a judge came out. */
export const verdictSchema = z.enum(['PASS', 'FAIL', 'ERROR', 'SKIP'])

/** The model judge behind a verdict, as served. */
export const judgeInfoSchema = z.object({
  model: text,
  prompt_sha256: text,
  prompt_ref: text,
  rubric_version: text,
  temperature: number,
})

/** How the samples of a repeated judge agreed. */
export const stabilitySchema = z.object({
  samples: z.number(),
  values: z.array(z.union([z.boolean(), z.number()]).nullable()),
  error_count: z.number(),
  stable: z.boolean(),
  pass_count: z.number().optional(),
  min: z.number().optional(),
  max: z.number().optional(),
  mean: z.number().optional(),
})

/** An attack on a judge, and whether it turned a failing output into a pass. */
export const probeSchema = z.object({ family: z.string(), flipped: z.boolean().nullable() })

/** One judge's verdict on a record. Each becomes an item. */
const gradingSchema = z.object({
  grader: z.string(),
  judge_type: z.enum(['code', 'llm']),
  graded_at: z.string(),
  verdict: verdictSchema,
  score: number,
  evidence: text,
  /** Null for a code judge. */
  judge: judgeInfoSchema.nullable(),
  /** The text that `judge.prompt_sha256` is the hash of. */
  judge_prompt: text,
  /** A hash of everything that defines the judge, its code included. */
  grader_sha256: text,
  /** The judge's reply, kept when it gave no usable verdict. */
  raw_reply: text,
  stability: stabilitySchema.nullable(),
  sample_rationales: z.array(text).nullable(),
  weight: z.number(),
  must_pass: z.boolean(),
  advisory: z.boolean(),
  held_out: z.boolean(),
  injection_probe: probeSchema.nullable(),
  /** For a probe, the doctored output that was graded. */
  probe_output: text,
})

/** A tool call that the agent's own harness refused. */
export const denialSchema = z.object({ tool_name: z.string(), tool_use_id: text, tool_input: value })

/** Totals that a command or a trace states itself. They win over sums of the captured calls. */
const reportedSchema = z.object({
  cost_usd: number,
  num_turns: number,
  token_usage: usageSchema.nullable(),
  per_model_usage: z.record(z.string(), usageSchema.extend({ cost_usd: number })).nullable(),
})

/** One `run.exec` call. */
const stepSchema = z.object({
  id: z.string(),
  command: z.string(),
  args: z.array(z.string()),
  exit_code: number,
  signal: text,
  /** Whether the `timeout` option ended it. */
  timed_out: z.boolean(),
  started_at_ms: number,
  duration_ms: number,
  /** Output so far. Past the stated limit only the log file holds all of it, and `*_bytes` is larger. */
  stdout: text,
  stderr: text,
  stdout_bytes: number,
  stderr_bytes: number,
  reported: reportedSchema.nullable(),
  permission_denials: z.array(denialSchema),
})

/** A file that the agent left. `stored` is its path from the record's folder; null for a deleted file. */
const fileSchema = z.object({
  path: z.string(),
  stored: text,
  bytes: number,
  /** For an artifact, the `outputs` path that it was found under. */
  output: text,
  /** For an edit. */
  change: z.enum(['added', 'modified', 'deleted']).nullable(),
  /** For an edit to a text file, a unified diff. */
  diff: text,
})

/** What a record's source can give. A matcher asks for the kinds it needs, and fails without them. */
const evidenceSchema = z.enum(['model_calls', 'tool_calls', 'threads', 'permission_denials', 'exit_code', 'files'])

/** How an attempt ended. Only the record of a test still in progress says `running`. */
export const statusSchema = z.enum(['passed', 'failed', 'errored', 'timed_out', 'killed', 'skipped', 'running'])

/** A place where the agent may have done something that the record does not show. `detail` says how to close it. */
const gapSchema = z.object({ kind: z.string(), detail: z.string() })

const indexes = z.array(z.number()).nullable().default(null)

/** One user message and all that the agent did about it. `restorable` says whether the output survives storing. */
const turnSchema = z.object({
  input: value,
  output: value,
  restorable: z.boolean(),
  error: errorSchema.nullable(),
  started_at_ms: z.number(),
  duration_ms: number,
  /** Where its calls stand in the record's lists; null if that is unknown. */
  llm_calls: indexes,
  tool_calls: indexes,
  /** What was passed to `retrieved()` in this turn. */
  retrieved_doc_ids: z.array(z.string()).optional(),
  /** What changed in the workspace while it ran. It is not `complete` if more changed before the next turn. */
  files: z
    .object({ artifacts: z.array(fileSchema), modified_files: z.array(fileSchema), complete: z.boolean() })
    .optional(),
})

/** One `run.converse` call. Its turns are `turn_count` entries of `turns`, from the index `first_turn`. */
const conversationSchema = z.object({
  user: z.enum(['script', 'function', 'simulated']),
  /** A simulated user's instructions. */
  goal: text,
  persona: text,
  first_turn: z.number(),
  turn_count: z.number(),
  /** The `user` was done, it reached `max_turns`, or one side threw. Null if it never ended. */
  ended_by: z.enum(['user', 'max_turns', 'agent_error', 'user_error']).nullable(),
  /** Why, in the simulated user's words or the error's. */
  reason: text,
  error: errorSchema.nullable(),
  ended_at_ms: number,
})

/** A framework's pause for a person's decision. `name` and `call_id` are null if it was about no known tool call. */
const approvalSchema = z.object({
  name: text,
  call_id: text,
  status: approvalStatusSchema,
  /** What the person was shown, and what they answered. */
  request: value,
  response: value,
  asked_at_ms: number,
  answered_at_ms: number,
})

/** Control passing from one agent to another. */
const handoffSchema = z.object({ from: text, to: z.string(), at_ms: z.number() })

/** One `run.state` call. */
const stateReadSchema = z.object({ name: z.string(), value, restorable: z.boolean(), at_ms: z.number() })

const stampedSchema = z.object({ value, thread_id: text, at_ms: number })

/** The transcript of one attempt. */
export const recordSchema = z.object({
  format_version: z.number(),
  case_id: z.string(),
  suite_run_id: text,
  /** `vitest`; `batch` or `batch-row` for a batch's first and other rows; or the trace format that the record was read from. */
  source: z.string(),
  /** The eval file, from the project's root. */
  file: text,
  /** Counted from 1. */
  trial: z.number(),
  /** How many trials the case has. */
  trials: z.number(),
  min_trial_pass_rate: z.number(),
  /** Set on the last trial of a case that `stopEarly` ended before it had all its `trials`. */
  stopped_early: z.boolean().optional(),
  /** Counted from 1 within the trial. */
  attempt: z.number(),
  status: statusSchema,
  /** The error that decided the status. `others` are the attempt's other errors, such as more soft assertions. */
  error: failureSchema.extend({ others: z.array(failureSchema).optional() }).nullable(),
  /** The first judge of the `judges` option that did not pass the attempt; null if anything else went wrong too. */
  failing_judge: text,
  /** Whether the case is a `test.fails`, which passes by failing. */
  expects_failure: z.boolean(),
  skip_reason: text,
  started_at: text,
  tags: z.array(z.string()),
  input: value,
  input_sha256: text,
  /** What the last `run.agent` call returned, or the last `evalOutput`. */
  output: value,
  goal: text,
  expected: value,
  annotations: z.record(z.string(), value).nullable(),
  dataset_version: text,
  git_sha: text,
  git_dirty: z.boolean().nullable(),
  prompt_version: text,
  /** The prompts read through `prompt()` or `optimizable()`. The run keeps each text under its hash. */
  prompts: z.array(z.object({ ref: z.string(), sha256: z.string() })),
  /** Code that the case ran outside Vitest's module graph, such as a script: path to hash. */
  sources: z.record(z.string(), z.string()),
  temperature: number,
  tool_schema_hash: text,
  agent: text,
  agent_version: text,
  evidence: z.array(evidenceSchema),
  /** Paths that look like a provider's, but at which the user's own service answered. */
  own_services: z.array(z.string()).default([]),
  gaps: z.array(gapSchema).default([]),
  /** One entry for each `run.agent` call. */
  turns: z.array(turnSchema),
  conversations: z.array(conversationSchema).default([]),
  approvals: z.array(approvalSchema).default([]),
  handoffs: z.array(handoffSchema).default([]),
  /** Whether a framework whose handoffs are recorded was at work. Otherwise an empty `handoffs` proves nothing. */
  handoffs_observed: z.boolean().default(false),
  /** The last value of `run.state` under each name, and each of its calls in order. */
  state: z.record(z.string(), value).default({}),
  state_reads: z.array(stateReadSchema).default([]),
  llm_calls: z.array(llmCallSchema),
  tool_calls: z.array(toolCallSchema),
  /** The agent's calls to a provider that are not its steps, such as embeddings. `protocol` names the kind. */
  auxiliary_calls: z.array(llmCallSchema).default([]),
  final_message: text,
  wall_clock_ms: number,
  /** The agent's cost, with its auxiliary calls; null if any of its calls is unpriced. Judges are not included. */
  cost_usd: number,
  reported: reportedSchema.nullable(),
  assertions: z.array(assertionSchema),
  gradings: z.array(gradingSchema),
  judge_calls: z.array(llmCallSchema),
  /** The model calls of a simulated user, and those in `run.aside`. */
  test_calls: z.array(llmCallSchema).default([]),
  /** Null unless `retrieved()` was called. */
  retrieved_doc_ids: z.array(z.string()).nullable(),
  eval_values: z.array(stampedSchema),
  eval_outputs: z.array(stampedSchema),
  threads: z.array(threadSchema),
  permission_denials: z.array(denialSchema),
  steps: z.array(stepSchema),
  artifacts: z.array(fileSchema),
  modified_files: z.array(fileSchema),
  warnings: z.array(z.string()),
})

/** An error as stored. */
export type StoredError = z.infer<typeof errorSchema>
/** An error that ended an attempt. */
export type StoredFailure = z.infer<typeof failureSchema>
/** One part of a model's reply. */
export type Block = z.infer<typeof blockSchema>
/** One logical call to a model. */
export type LlmCall = z.infer<typeof llmCallSchema>
/** One call to a tool. */
export type ToolCall = z.infer<typeof toolCallSchema>
/** A place where the agent may have done something that the record does not show. */
export type Gap = z.infer<typeof gapSchema>
/** One user message and all that the agent did about it. */
export type Turn = z.infer<typeof turnSchema>
/** One `run.converse` call. */
export type StoredConversation = z.infer<typeof conversationSchema>
/** A pause for a person's decision. */
export type Approval = z.infer<typeof approvalSchema>
/** Control passing from one agent to another. */
export type Handoff = z.infer<typeof handoffSchema>
/** A sub-agent. */
export type Thread = z.infer<typeof threadSchema>
/** One matcher's verdict. */
export type Assertion = z.infer<typeof assertionSchema>
/** How a trial or a judge came out. */
export type Verdict = z.infer<typeof verdictSchema>
/** One judge's verdict on a record. */
export type Grading = z.infer<typeof gradingSchema>
/** Token counts. */
export type Usage = z.infer<typeof usageSchema>
/** A tool call that the agent's harness refused. */
export type Denial = z.infer<typeof denialSchema>
/** Totals that a command or a trace states itself. */
export type Reported = z.infer<typeof reportedSchema>
/** One `run.exec` call. */
export type Step = z.infer<typeof stepSchema>
/** A file that the agent left. */
export type RecordedFile = z.infer<typeof fileSchema>
/** A kind of evidence that a record's source can give. */
export type Evidence = z.infer<typeof evidenceSchema>
/** How an attempt ended. */
export type Status = z.infer<typeof statusSchema>
/** The transcript of one attempt. */
export type RunRecord = z.infer<typeof recordSchema>
