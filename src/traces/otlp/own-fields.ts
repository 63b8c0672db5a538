// What the GenAI conventions have no place for travels as JSON in one attribute, so that an export reads back alike.
// The checks stand in for the zod schemas, which a test worker must not load.
import { isObject } from '../../json/raw.js'
import type { LlmCall, RunRecord, Thread, ToolCall } from '../../record/schema.js'
import { asFields, type Fields } from '../../wire/fields.js'
import { num } from '../fields.js'
import { decoded } from './content.js'
import type { Span } from './spans.js'

/** The attribute that holds a span's own fields. */
export const OWN_FIELDS = 'runrecord.fields'

type FieldTest = (value: unknown) => boolean
type Checks<T> = { [Key in keyof T]?: FieldTest }

const any: FieldTest = (value) => value !== undefined
const string: FieldTest = (value) => typeof value === 'string'
const boolean: FieldTest = (value) => typeof value === 'boolean'
const count: FieldTest = (value) => typeof value === 'number' && num(value) !== null
const orNull =
  (check: FieldTest): FieldTest =>
  (value) =>
    value === null || check(value)
const oneOf =
  (...known: unknown[]): FieldTest =>
  (value) =>
    known.includes(value)
const arrayOf =
  (check: FieldTest): FieldTest =>
  (value) =>
    Array.isArray(value) && value.every(check)
const shape =
  (checks: Record<string, FieldTest>): FieldTest =>
  (value) =>
    isObject(value) && Object.entries(checks).every(([key, check]) => check(value[key]))
const [text, number] = [orNull(string), orNull(count)]
const usage = { input: number, output: number, cache_read: number, cache_create: number }
const timed = { started_at_ms: number, duration_ms: number }
const stamped = arrayOf(shape({ value: any, thread_id: text, at_ms: number }))

/** The own fields of the root span. */
export const RECORD_FIELDS: Checks<RunRecord> = {
  case_id: string,
  suite_run_id: text,
  trial: count,
  trials: count,
  attempt: count,
  status: oneOf('passed', 'failed', 'errored', 'timed_out', 'killed', 'skipped'),
  error: orNull(shape({ name: string, message: string, stack: (value) => value === undefined || string(value) })),
  started_at: text,
  tags: arrayOf(string),
  input: any,
  output: any,
  git_sha: text,
  prompt_version: text,
  tool_schema_hash: text,
  agent: text,
  agent_version: text,
  // Exit codes and files are not exported.
  evidence: arrayOf(oneOf('model_calls', 'tool_calls', 'threads', 'permission_denials')),
  final_message: text,
  wall_clock_ms: number,
  cost_usd: number,
  reported: orNull(
    shape({
      cost_usd: number,
      num_turns: number,
      token_usage: orNull(shape(usage)),
      per_model_usage: orNull(
        (value) => isObject(value) && Object.values(value).every(shape({ ...usage, cost_usd: number })),
      ),
    }),
  ),
  retrieved_doc_ids: orNull(arrayOf(string)),
  eval_values: stamped,
  eval_outputs: stamped,
  permission_denials: arrayOf(shape({ tool_name: string, tool_use_id: text, tool_input: any })),
  gaps: arrayOf(shape({ kind: string, detail: string })),
  warnings: arrayOf(string),
}

/** The own fields of a model span. */
export const LLM_FIELDS: Checks<LlmCall> = {
  ...timed,
  url: text,
  model: text,
  cost_usd: number,
  time_to_first_token_ms: number,
  retries: count,
  retry_sleep_ms: count,
  undecoded: boolean,
  replayed: boolean,
  thread_id: text,
}

/** The own fields of a tool span. */
export const TOOL_FIELDS: Checks<ToolCall> = {
  ...timed,
  call_id: text,
  arguments_raw: text,
  arguments_verbatim: boolean,
  arguments_received: any,
  handler_observed: boolean,
  answered_by: oneOf('handler', 'recording', 'mock', 'denial', 'provider', null),
  result_raw: any,
  result_sent: any,
  completed: boolean,
  error: text,
  llm_call: number,
  result_seen_by: number,
  thread_id: text,
}

/** The own fields of a sub-agent's span. */
export const THREAD_FIELDS: Checks<Thread> = { ...timed, id: string, label: text, parent_id: text }

/** The fields of `source` that `checks` names and accepts. */
export function pickFields<T>(source: Fields, checks: Checks<T>): Partial<T> {
  const accepted = Object.entries(checks as Record<string, FieldTest>).filter(([key, check]) => check(source[key]))
  return Object.fromEntries(accepted.map(([key]) => [key, source[key]])) as Partial<T>
}

/** A span's own fields, unchecked. `index` is the place of its call or thread in the record. */
export function ownFields(span: Span): Fields {
  return asFields(decoded(span.attributes.get(OWN_FIELDS)))
}
