// Simulated suites: records that go through the real item writer, in memory or into a real run directory.
import { mkdtempSync } from 'node:fs'
import { join } from 'node:path'
import { inject } from 'vitest'
import { RunWriter } from '../../reporters/run-directory/writer.js'
import { sha256 } from '../../src/json/hash.js'
import { blankLlmCall, blankRecord, blankToolCall } from '../../src/record/blank.js'
import { createRun } from '../../src/store/create-run.js'
import { itemsOf } from '../../src/store/items.js'
import { RunReader } from '../../src/store/open-run.js'

export const RUBRIC = 'Reward a thorough, empathetic and comprehensive explanation of the refund policy.'
export const PROMPT = 'You are a support agent.\nLook the order up first.\n'

export function grading({ grader = 'quality', pass = true, rubric = RUBRIC, ...rest } = {}) {
  const prompt_sha256 = sha256(rubric)
  return {
    grader,
    judge_type: 'llm',
    graded_at: '2026-01-01T00:00:00.000Z',
    verdict: pass ? 'PASS' : 'FAIL',
    score: Number(pass),
    evidence: 'As the rubric asks.',
    judge: { model: 'judge-1', prompt_sha256, prompt_ref: 'quality.md', rubric_version: '1', temperature: 0 },
    judge_prompt: rubric,
    grader_sha256: prompt_sha256,
    raw_reply: null,
    stability: null,
    sample_rationales: null,
    weight: 1,
    must_pass: false,
    advisory: false,
    held_out: false,
    injection_probe: null,
    probe_output: null,
    ...rest,
  }
}

export const call = (name, arguments_raw = '{}', result_raw = 'ok') =>
  blankToolCall({ name, arguments_raw, result_raw, completed: true })

/** A record that passes unless told otherwise. `prompt`, `model` and `pass` are shorthands; the rest are its fields. */
export function record(case_id, { pass = true, prompt = PROMPT, model = 'agent-1', ...fields } = {}) {
  return blankRecord({
    case_id,
    status: pass ? 'passed' : 'failed',
    started_at: '2026-01-01T00:00:00.000Z',
    input_sha256: `input of ${case_id}`,
    dataset_version: 'v1',
    prompt_version: sha256(prompt),
    tool_schema_hash: 'tools-1',
    temperature: 0,
    llm_calls: [blankLlmCall({ model, system: prompt, input_tokens: 100, output_tokens: 20, cost_usd: 0.01 })],
    tool_calls: [call('lookup_order')],
    final_message: 'Your money is on its way.',
    cost_usd: 0.01,
    ...fields,
  })
}

export const itemsFrom = (records, code = 'code-1') => records.flatMap((one) => itemsOf(one, code))
export const many = (count, make) => Array.from({ length: count }, (_, at) => make(at))
export const scratchRuns = () => join(mkdtempSync(join(inject('scratch'), 'runs-')), 'eval/runs')

let day = 0

/** Stores a run of one record a case, later than the one before. With `ending: null` it is left as if killed. */
export function storeRun(runsDir, run_id, records, { ending = {}, ...config } = {}) {
  const started_at = new Date(Date.UTC(2026, 0, ++day)).toISOString()
  const writer = new RunWriter(createRun(runsDir, { run_id, started_at, ...config }))
  for (const one of records) writer.writeCase([one], 'code-1')
  if (ending) writer.finish(ending)
  return new RunReader(writer.dir)
}
