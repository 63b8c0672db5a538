// Items are read off records, so a run that was killed before it wrote them still has them.

import { mainRequest, openingOf, stableValues } from '../coding-agents/stable.js'
import { canonicalJson, hashValue } from '../json/hash.js'
import { callGaps } from '../record/gaps.js'
import { latencyOf, sumKnown } from '../record/metrics.js'
import { reasonOf } from '../record/reason.js'
import type { Grading, RunRecord, Status, Verdict } from '../record/schema.js'
import { laterSetups } from '../record/setups.js'
import { shorten } from '../text/format.js'
import { readMessages } from '../wire/messages.js'
import { attemptFolder } from './folders.js'
import type { Item } from './schema.js'
import { TEST_GRADER } from './verdicts.js'

const VERDICTS: Record<Status, Verdict> = {
  passed: 'PASS',
  failed: 'FAIL',
  errored: 'ERROR',
  timed_out: 'ERROR',
  killed: 'ERROR',
  running: 'ERROR',
  skipped: 'SKIP',
}

/** The attempt that decided each trial, from all of one case's attempts. */
export function finalAttempts(attempts: readonly RunRecord[]): RunRecord[] {
  const inOrder = attempts.toSorted((a, b) => a.trial - b.trial || a.attempt - b.attempt)
  return inOrder.filter((record, at) => inOrder[at + 1]?.trial !== record.trial)
}

function testItem(record: RunRecord, codeSha256: string | null): Item {
  const calls = record.llm_calls
  const first = calls.find((call) => call.model !== null) ?? calls[0]
  // A case that never named its input still sent it to the model.
  const sent = record.input_sha256 === null ? readMessages(calls[0]?.request_messages ?? []) : []
  const main = mainRequest(calls)
  const asked = (main && openingOf(main)?.task) ?? sent.filter(({ role }) => role === 'user').map(({ text }) => text)
  // `diff` compares these, and a coding agent's hold the path of a workspace that is new in every run.
  const stable = stableValues(calls)
  const verdict = VERDICTS[record.status]
  const ended = new Date(Date.parse(record.started_at ?? '') + (record.wall_clock_ms ?? 0))
  const state = Object.entries(record.state).map(([name, value]) => [name, briefJson(value)])
  const later = laterSetups(calls).map(({ setup }) => setup)
  const gaps = [...new Set(callGaps(record).map(({ kind }) => kind))]
  const reason = reasonOf(record)
  const reference = [record.goal, record.expected, record.annotations]
  return {
    run_id: record.suite_run_id ?? '',
    item_id: record.case_id,
    trial: record.trial,
    grader: TEST_GRADER,
    graded_at: Number.isNaN(ended.getTime()) ? null : ended.toISOString(),
    harness_sha: record.git_sha,
    dataset_version: record.dataset_version,
    tags: record.tags,
    generator: {
      model: first?.model ?? null,
      prompt_sha256: record.prompt_version,
      prompt_ref: record.prompts.map((prompt) => prompt.ref).join(', ') || null,
      temperature: record.temperature,
      max_tokens: first?.max_tokens ?? null,
      seed: first?.seed ?? null,
    },
    judge: null,
    input_sha256: record.input_sha256 ?? (asked.length > 0 ? hashValue(asked) : null),
    output_text: record.final_message,
    output_tokens: record.reported?.token_usage?.output ?? sumKnown(calls.map((call) => call.output_tokens)),
    retrieved_doc_ids: record.retrieved_doc_ids,
    verdict,
    score: verdict === 'PASS' ? 1 : verdict === 'FAIL' ? 0 : null,
    evidence: record.error?.message ?? record.skip_reason,
    ...(reason !== undefined && { reason }),
    ...(gaps.length > 0 && { gaps }),
    tool_calls: record.tool_calls.map(({ call_id, name, arguments_raw, completed, result_raw, error }) => ({
      call_id,
      name,
      arguments_raw: stable(arguments_raw),
      result_sha256: completed ? hashValue(stable(result_raw)) : null,
      error: stable(error),
    })),
    injection_probe: null,
    record: attemptFolder(record),
    file: record.file,
    status: record.status,
    attempt: record.attempt,
    trials: record.trials,
    min_trial_pass_rate: record.min_trial_pass_rate,
    ...(record.stopped_early && { stopped_early: true }),
    code_sha256: Object.keys(record.sources).length === 0 ? codeSha256 : hashValue([codeSha256, record.sources]),
    tool_schema_hash: record.tool_schema_hash,
    ...(state.length > 0 && { state: Object.fromEntries(state) }),
    ...(later.length > 0 && { later_setups: later }),
    reference_sha256: reference.every((part) => part === null) ? null : hashValue(reference),
    served_models: [...new Set(calls.flatMap((call) => call.model ?? []))].sort(),
    cost_usd: record.cost_usd,
    latency_ms: latencyOf(record),
    replayed: calls.some((call) => call.replayed),
    judge_type: null,
    grader_sha256: null,
    weight: null,
    must_pass: false,
    advisory: false,
    held_out: false,
    stability: null,
  }
}

/** A judge's item, given the same trial's `test` item and the judge's own model calls. */
export function judgeItem(test: Item, grading: Grading, judgeCalls: RunRecord['judge_calls']): Item {
  const { judge_prompt, raw_reply, sample_rationales, probe_output, ...kept } = grading
  const { reason, ...trial } = test
  const asked = judgeCalls.filter((call) => call.judge === grading.grader).flatMap((call) => call.response_blocks)
  return {
    ...trial,
    ...kept,
    output_text: probe_output ?? test.output_text,
    tool_calls: asked
      .filter((block) => block.type === 'tool_call')
      .map(({ call_id, name, arguments_raw }) => ({ call_id, name, arguments_raw, result_sha256: null, error: null })),
  }
}

/** A trial's items: the test's own outcome, then one for each judge and each probe. A judge's last verdict counts. */
export function itemsOf(record: RunRecord, codeSha256: string | null): Item[] {
  const test = testItem(record, codeSha256)
  const verdicts = new Map(record.gradings.filter((one) => !one.injection_probe).map((one) => [one.grader, one]))
  const gradings = [...verdicts.values(), ...record.gradings.filter((one) => one.injection_probe)]
  return [test, ...gradings.map((grading) => judgeItem(test, grading, record.judge_calls))]
}

function briefJson(value: unknown): string {
  const json = canonicalJson(value)
  return json.length <= 200 ? json : `${shorten(json, 180)} ${hashValue(value).slice(0, 16)}`
}
