// What a run is in MLflow's terms: parameters, metrics and tables.
import { sumKnown } from '../../../src/record/metrics.js'
import { mean } from '../../../src/stats/describe.js'
import { countsOf, itemsByCase } from '../../../src/store/counts.js'
import type { RunReader } from '../../../src/store/open-run.js'
import type { Review } from '../../../src/store/review.js'
import type { Counts } from '../../../src/store/schema.js'
import { caseVerdict } from '../../../src/store/verdicts.js'
import { asText } from '../../../src/text/format.js'
import { byGrader } from '../../run-directory/tally.js'
import type { Cell } from '../columns.js'
import { fitValue, keyOf } from './limits.js'

/** A table that MLflow's interface and `mlflow.load_table` can show. */
export interface Table {
  columns: string[]
  rows: Iterable<Cell[]>
}

type NamedMetric = [key: string, value: number | null | undefined]

/** The run's settings, and what its cases used. A field that differs between cases lists its values. */
export function paramsOf(run: RunReader): { key: string; value: string }[] {
  const { config, result } = run
  const used = new Map<string, Set<string>>()
  const note = (key: string, value: Cell | undefined): void => {
    const values = used.get(key) ?? new Set()
    if (value !== null && value !== undefined && values.size < 50) used.set(key, values.add(String(value)))
  }
  for (const { generator, dataset_version, tool_schema_hash, grader, judge } of run.allItems()) {
    for (const [name, value] of Object.entries({ ...generator, dataset_version, tool_schema_hash }))
      note(keyOf(name), value)
    for (const [name, value] of Object.entries(judge ?? {})) note(keyOf('judge', grader, name), value)
  }
  const facts = {
    run_id: run.id,
    eval_name: config.name,
    mode: config.mode,
    partial: result?.partial ?? config.partial,
    agent: result?.agent,
    agent_version: result?.agent_version,
    git_sha: config.git.sha,
    git_branch: config.git.branch,
    git_dirty: config.git.dirty,
    runrecord_version: config.versions.runrecord,
  }
  for (const [name, value] of Object.entries(facts)) note(name, value)
  for (const [name, value] of Object.entries(config.options))
    note(keyOf('option', name), value === null ? null : asText(value))
  return [...used].map(([key, values]) => ({ key, value: fitValue([...values].sort().join(', ')) }))
}

function countFigures(
  { passed, failed, errored, skipped, pass_rate, interval }: Counts,
  ...of: string[]
): NamedMetric[] {
  const figures = { pass_rate, pass_rate_low: interval?.low, pass_rate_high: interval?.high }
  return Object.entries({ ...figures, passed, failed, errored, skipped }).map(([name, value]) => [
    keyOf(...of, name),
    value,
  ])
}

/** The run's figures. MLflow has no null, so one that is unknown is left out. */
export function metricsOf(run: RunReader, review: Review | undefined): { key: string; value: number }[] {
  const { result } = run
  const named = (group: string, values: object | null | undefined): NamedMetric[] =>
    Object.entries(values ?? {}).map(([name, value]) => [keyOf(group, name), value])
  const totals = [
    'cost_usd',
    'judge_cost_usd',
    'test_cost_usd',
    'unpriced_calls',
    'replayed_calls',
    'num_turns',
    'wall_clock_s',
    'exit_code',
  ] as const
  const figures: NamedMetric[] = [
    ...countFigures(countsOf(run)),
    ...totals.map((name): NamedMetric => [name, result?.[name]]),
    ...named('review', review && { reviewed_cases: review.reviewed_cases, feedback_cases: review.feedback_cases }),
    ...named('tokens', result?.token_usage),
    ...named('latency_ms', result?.latency_ms),
    ...Object.entries(result?.tags ?? {}).flatMap(([tag, counts]) => countFigures(counts, 'tag', tag)),
    ...Object.entries(result?.judges ?? {}).flatMap(([judge, counts]): NamedMetric[] => [
      ...countFigures(counts, 'judge', judge),
      [keyOf('judge', judge, 'mean'), counts.mean],
    ]),
    ...(result?.gates ?? []).map(({ gate, met }): NamedMetric => [keyOf('gate', gate), Number(met)]),
    ['stopped_early_cases', result?.stopped_early?.cases],
    ...(result?.pass_k ?? []).flatMap(({ k, pass_at_k, pass_hat_k }): NamedMetric[] => [
      [`pass_at_${k}`, pass_at_k],
      [`pass_hat_${k}`, pass_hat_k],
    ]),
  ]
  return [...new Map(figures)].flatMap(([key, value]) => (typeof value === 'number' ? { key, value } : []))
}

/** One row for each case and grader, with its trials reduced to one verdict. */
export function caseTable(run: RunReader): Table {
  function* rows(): Generator<Cell[]> {
    for (const items of itemsByCase(run)) {
      for (const [grader, trials] of byGrader(items)) {
        const { verdict, score, passes, scored, stopped_early } = caseVerdict(trials)
        const shown = trials.find((item) => item.verdict === verdict) ?? trials[0]
        if (!shown) continue
        const cost = sumKnown(trials.map((item) => item.cost_usd))
        const latency = mean(trials.flatMap((item) => item.latency_ms ?? []))
        const { item_id, evidence, output_text, tags } = shown
        const passed = stopped_early ? null : passes
        yield [item_id, grader, verdict, score, passed, scored, evidence, output_text, tags.join(', '), cost, latency]
      }
    }
  }
  const outcome = ['case_id', 'grader', 'verdict', 'score', 'passed_trials', 'scored_trials']
  return { columns: [...outcome, 'evidence', 'output', 'tags', 'cost_usd', 'latency_ms'], rows: rows() }
}

/** One row for each label, with its case's comment, and one for each comment on a case without a label. */
export function reviewTable({ labels, feedback, reviewer }: Review): Table {
  const comments = new Map(Object.entries(feedback))
  const labelled = new Set(labels.map((label) => label.case_id))
  const rows = [
    ...labels.map(({ case_id, trial, grader, verdict }) => [
      case_id,
      trial,
      grader,
      verdict,
      comments.get(case_id) ?? null,
    ]),
    ...[...comments].filter(([id]) => !labelled.has(id)).map(([id, comment]) => [id, null, null, null, comment]),
  ]
  return {
    columns: ['case_id', 'trial', 'grader', 'label', 'comment', 'reviewer'],
    rows: rows.map((row) => [...row, reviewer]),
  }
}
