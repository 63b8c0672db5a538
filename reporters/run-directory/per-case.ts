// One case's entries in `run_result.json`, `summary.yaml` and `collection.json`.

import type { RunRecord } from '../../src/record/schema.js'
import { IN_ATTEMPT } from '../../src/store/layout.js'
import type { Item } from '../../src/store/schema.js'
import { caseVerdict, TEST_GRADER } from '../../src/store/verdicts.js'
import { MetricsSum } from './metrics.js'
import { byGrader, type CaseOutcome } from './tally.js'

/** The case's entry in `run_result.json`. `last` is its deciding attempt. */
export function resultEntry(attempts: readonly RunRecord[], last: RunRecord, outcome: CaseOutcome): object {
  const sum = new MetricsSum()
  for (const record of attempts) sum.add(record)
  const steps = last.steps.map(({ id, exit_code, started_at_ms, duration_ms, reported, permission_denials }, at) => {
    // A call counts for the last step that had started before it, if that was still running.
    const began = started_at_ms ?? 0
    const ended = Math.min(began + (duration_ms ?? Infinity), last.steps[at + 1]?.started_at_ms ?? Infinity)
    const used = new MetricsSum().add({
      source: last.source,
      llm_calls: last.llm_calls.filter(({ started_at_ms: time }) => time !== null && time >= began && time < ended),
      auxiliary_calls: [],
      judge_calls: [],
      test_calls: [],
      reported,
      wall_clock_ms: duration_ms,
      permission_denials,
    })
    return [id, { exit_code, ...used.total() }]
  })
  const failed = outcome.verdict === 'FAIL' || outcome.verdict === 'ERROR'
  return {
    verdict: outcome.verdict,
    status: last.status,
    exit_code: last.steps.find((step) => step.exit_code)?.exit_code ?? Number(failed),
    ...sum.total(),
    ...(steps.length > 1 && { steps: Object.fromEntries(steps) }),
    ...(outcome.verdict === 'ERROR' && { error: last.error?.message ?? null }),
  }
}

/** The case's entry in `summary.yaml`: for each grader a value, which is null for an error or a skip. */
export function summaryEntry(items: readonly Item[], last: RunRecord): object {
  const entries = [...byGrader(items)].map(([grader, own]) => {
    const { verdict, score, passes, scored, stopped_early } = caseVerdict(own)
    const shown = own.find((item) => item.verdict === verdict) ?? own[0]
    const isBoolean =
      grader === TEST_GRADER ||
      own.every((item) => item.score === null || item.score === Number(item.verdict === 'PASS'))
    const rationales = last.gradings.findLast((one) => one.grader === grader && !one.injection_probe)?.sample_rationales
    return [
      grader,
      {
        value: verdict === 'ERROR' || verdict === 'SKIP' ? null : isBoolean ? verdict === 'PASS' : score,
        verdict,
        rationale: verdict === 'ERROR' ? null : (shown?.evidence ?? null),
        judge_type: shown?.judge_type ?? TEST_GRADER,
        error: verdict === 'ERROR' ? (shown?.evidence ?? 'Some trials did not run.') : undefined,
        trials: own.length > 1 && !stopped_early ? { passed: passes, scored } : undefined,
        stopped_after_trial: stopped_early && own.at(-1)?.trial,
        stability: shown?.stability ?? undefined,
        sample_rationales: shown?.stability?.stable === false ? (rationales ?? undefined) : undefined,
      },
    ]
  })
  return Object.fromEntries(entries)
}

/** The case's entry in `collection.json`; undefined if it left no files. */
export function collectionEntry({ artifacts, modified_files }: RunRecord): object | undefined {
  const counts = new Map<string, number>()
  const kinds = [
    ...artifacts.map((file) => file.output ?? IN_ATTEMPT.artifacts),
    ...modified_files.map(() => IN_ATTEMPT.modified),
  ]
  for (const kind of kinds) counts.set(kind, (counts.get(kind) ?? 0) + 1)
  return counts.size > 0 ? Object.fromEntries(counts) : undefined
}
