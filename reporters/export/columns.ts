import type { Item } from '../../src/store/schema.js'

/** One cell of a table. Unknown is null. */
export type Cell = string | number | boolean | null

const list = (values: readonly unknown[] | null): string | null => values && JSON.stringify(values)

/** An item as one flat row: each column's name and value. Lists are JSON. */
export const COLUMNS: Record<string, (item: Item) => Cell | undefined> = {
  run_id: (item) => item.run_id,
  case_id: (item) => item.item_id,
  trial: (item) => item.trial,
  grader: (item) => item.grader,
  verdict: (item) => item.verdict,
  score: (item) => item.score,
  status: (item) => item.status,
  evidence: (item) => item.evidence,
  output_text: (item) => item.output_text,
  tags: (item) => list(item.tags),
  tools_called: (item) => list(item.tool_calls.map((call) => call.name)),
  retrieved_doc_ids: (item) => list(item.retrieved_doc_ids),
  cost_usd: (item) => item.cost_usd,
  latency_ms: (item) => item.latency_ms,
  output_tokens: (item) => item.output_tokens,
  replayed: (item) => item.replayed,
  model: (item) => item.generator.model,
  temperature: (item) => item.generator.temperature,
  prompt_ref: (item) => item.generator.prompt_ref,
  prompt_sha256: (item) => item.generator.prompt_sha256,
  judge_model: (item) => item.judge?.model,
  judge_prompt_sha256: (item) => item.judge?.prompt_sha256,
  rubric_version: (item) => item.judge?.rubric_version,
  probe_family: (item) => item.injection_probe?.family,
  probe_flipped: (item) => item.injection_probe?.flipped,
  dataset_version: (item) => item.dataset_version,
  input_sha256: (item) => item.input_sha256,
  harness_sha: (item) => item.harness_sha,
  graded_at: (item) => item.graded_at,
  attempt: (item) => item.attempt,
  record: (item) => item.record,
  stopped_early: (item) => item.stopped_early,
}
