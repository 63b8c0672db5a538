// A run's totals, kept as its cases come in. It holds a few words for each case, never a record.

import { entryOf } from '../../src/json/maps.js'
import { failuresOf, isJudged, isJudgesError } from '../../src/record/failures.js'
import { GAP_WARNING, hidesSpending } from '../../src/record/gaps.js'
import { isSameModel } from '../../src/record/metrics.js'
import type { RunRecord, Verdict } from '../../src/record/schema.js'
import { mean, quantile } from '../../src/stats/describe.js'
import { passAtK, passHatK } from '../../src/stats/pass-k.js'
import { finalAttempts } from '../../src/store/items.js'
import type { Item, RunResult } from '../../src/store/schema.js'
import { type CaseVerdict, caseVerdict, countVerdicts, TEST_GRADER } from '../../src/store/verdicts.js'
import { plural } from '../../src/text/format.js'
import { MetricsSum } from './metrics.js'

/** How one case came out. */
export interface CaseOutcome extends CaseVerdict {
  id: string
  tags: string[]
  /** The judges that did not pass it; none if something else failed it too. */
  failedJudges: string[]
}

/** One grader's verdicts over a run. */
export interface GraderTally {
  verdicts: Verdict[]
  scores: number[]
  /** Among cases that the judge was sampled on. */
  stability: { samples: number; stable_cases: number; total_cases: number } | null
}

/** The parts of a run's result that follow from its cases. */
export type Totals = ReturnType<Tally['totals']>

/** A case's items by grader, probes left out. */
export function byGrader(items: readonly Item[]): Map<string, Item[]> {
  const groups = new Map<string, Item[]>()
  for (const item of items) if (!item.injection_probe) entryOf(groups, item.grader, () => []).push(item)
  return groups
}

const MOST_WARNINGS = 20

/** Counts a run's cases. */
export class Tally {
  readonly cases: CaseOutcome[] = []
  readonly graders = new Map<string, GraderTally>()
  readonly metrics = new MetricsSum()
  /** `batch` once a case was a row of one. */
  executionMode: RunResult['execution_mode'] = 'case'
  /** Cases with a gap, behind which they may have spent more than their records show. */
  casesWithGaps = 0
  readonly #probes = new Map<string, RunResult['probes'][number]>()
  readonly #warnings = new Map<string, { cases: number; isGap: boolean }>()
  readonly #latencies: number[] = []
  readonly #stopped = { cases: 0, trials_saved: 0, judges: new Set<string>() }
  readonly #flaky: string[] = []
  #agent: Pick<RunRecord, 'agent' | 'agent_version'> = { agent: null, agent_version: null }

  add(attempts: readonly RunRecord[], items: readonly Item[]): CaseOutcome {
    const groups = byGrader(items)
    const trials = groups.get(TEST_GRADER) ?? []
    const outcome: CaseOutcome = {
      id: trials[0]?.item_id ?? '',
      tags: trials[0]?.tags ?? [],
      failedJudges: [],
      ...caseVerdict(trials),
    }
    this.cases.push(outcome)
    if (outcome.stopped_early) {
      this.#stopped.cases++
      this.#stopped.trials_saved += (trials[0]?.trials ?? 0) - trials.length
      for (const grader of groups.keys()) if (grader !== TEST_GRADER) this.#stopped.judges.add(grader)
    }
    if (attempts.some(hidesSpending)) this.casesWithGaps++
    for (const [grader, own] of groups) {
      const verdict = this.#addGrader(grader, own)
      if (grader !== TEST_GRADER && verdict !== 'PASS' && !own[0]?.advisory) outcome.failedJudges.push(grader)
    }
    if (outcome.failedJudges.length > 0 && finalAttempts(attempts).some(failsByItself)) outcome.failedJudges = []
    for (const { grader, injection_probe: probe } of items) {
      if (!probe || probe.flipped === null) continue
      const family = entryOf(this.#probes, `${grader}\n${probe.family}`, () => ({
        grader,
        family: probe.family,
        graded: 0,
        flipped: 0,
      }))
      family.graded++
      family.flipped += Number(probe.flipped)
    }
    for (const trial of trials) if (trial.latency_ms !== null && !trial.replayed) this.#latencies.push(trial.latency_ms)
    if (outcome.passes > 0 && attempts.some(({ status }) => status !== 'passed' && status !== 'skipped'))
      this.#flaky.push(outcome.id)
    for (const record of attempts) {
      this.metrics.add(record)
      if (record.source.startsWith('batch')) this.executionMode = 'batch'
      if (record.agent !== null) this.#agent = { agent: record.agent, agent_version: record.agent_version }
    }
    for (const [warning, isGap] of new Map(attempts.flatMap(warningsOf))) {
      if (this.#warnings.size < MOST_WARNINGS || this.#warnings.has(warning))
        this.#warnings.set(warning, { cases: (this.#warnings.get(warning)?.cases ?? 0) + 1, isGap })
    }
    return outcome
  }

  #addGrader(grader: string, items: Item[]): Verdict {
    const tally = entryOf(this.graders, grader, (): GraderTally => ({ verdicts: [], scores: [], stability: null }))
    const { verdict, score } = caseVerdict(items)
    tally.verdicts.push(verdict)
    // A mean over just the cases that ran to their end would be more biased still.
    if (grader === TEST_GRADER ? this.#stopped.cases > 0 : this.#stopped.judges.has(grader)) tally.scores.length = 0
    else if (score !== null) tally.scores.push(score)
    const sampled = items.flatMap((item) => item.stability ?? [])
    if (sampled[0]) {
      tally.stability ??= { samples: sampled[0].samples, stable_cases: 0, total_cases: 0 }
      tally.stability.total_cases++
      tally.stability.stable_cases += Number(sampled.every((one) => one.stable))
    }
    return verdict
  }

  #stoppedEarly(): RunResult['stopped_early'] {
    const { cases, trials_saved, judges } = this.#stopped
    const reason =
      `stopEarly ended ${plural(cases, 'case')} and saved ${plural(trials_saved, 'trial')}. That would bias pass@k, ` +
      `pass^k${judges.size > 0 ? ", judges' means" : ''} and the share of passing trials, so they are withheld. ` +
      'A flaky case may go unnoticed.'
    return { cases, trials_saved, judges: [...judges].sort(), reason }
  }

  #passK(): RunResult['pass_k'] {
    if (this.#stopped.cases > 0) return []
    const most = this.cases.reduce((max, one) => Math.max(max, one.scored), 0)
    return Array.from({ length: most > 1 ? most : 0 }, (_, index) => {
      const k = index + 1
      const cases = this.cases.filter((one) => one.scored >= k)
      const over = (statistic: typeof passAtK): number =>
        mean(cases.map((one) => statistic(one.scored, one.passes, k) ?? 0)) ?? 0
      return { k, cases: cases.length, pass_at_k: over(passAtK), pass_hat_k: over(passHatK) }
    })
  }

  totals() {
    const metrics = this.metrics.total()
    const tags = new Map<string, Verdict[]>()
    for (const one of this.cases) for (const tag of one.tags) entryOf(tags, tag, () => []).push(one.verdict)
    const judges = [...this.graders].filter(([grader]) => grader !== TEST_GRADER)
    const latency = (rank: number): number => Math.round(quantile(this.#latencies, rank) ?? 0)
    const warnings = [...this.#warnings].map(([one, { cases, isGap }]) => ({
      text: `${one} (${plural(cases, 'case')})`,
      isGap,
    }))
    const gaps = warnings.flatMap(({ text, isGap }) => (isGap ? text : []))
    return {
      num_cases: this.cases.length,
      cases: countVerdicts(this.cases.map((one) => one.verdict)),
      model: Object.entries(metrics.per_model_turns).sort((a, b) => b[1] - a[1])[0]?.[0] ?? null,
      ...this.#agent,
      ...metrics,
      ...(metrics.unpriced_calls > 0 && { unpriced_reasons: this.metrics.unpricedReasons().slice(0, MOST_WARNINGS) }),
      latency_ms: this.#latencies.length === 0 ? null : { p50: latency(0.5), p95: latency(0.95), max: latency(1) },
      tags: Object.fromEntries([...tags.keys()].sort().map((tag) => [tag, countVerdicts(tags.get(tag) ?? [])])),
      judges: Object.fromEntries(
        judges.map(([name, one]) => [name, { ...countVerdicts(one.verdicts), mean: mean(one.scores) }]),
      ),
      probes: [...this.#probes.values()],
      pass_k: this.#passK(),
      ...(this.#stopped.cases > 0 && { stopped_early: this.#stoppedEarly() }),
      flaky: this.#flaky.toSorted(),
      warnings: warnings.map(({ text }) => text),
      ...(gaps.length > 0 && { gap_warnings: gaps }),
    }
  }
}

/** Whether a trial went wrong in some other way than by a judge. */
function failsByItself(record: RunRecord): boolean {
  const { status, failing_judge, assertions } = record
  if (status === 'passed' || status === 'skipped' || failing_judge !== null) return false
  if (assertions.some((one) => !one.pass && !isJudged(one))) return true
  // Vitest's own matchers leave no assertion in the record. A soft one's error can stand behind a judge's.
  return failuresOf(record).some((one) => one.expectation) || !isJudgesError(record)
}

function warningsOf(record: RunRecord): (readonly [warning: string, isGap: boolean])[] {
  const swapped = record.llm_calls.flatMap(({ requested_model: asked, model }) =>
    asked === null || model === null || isSameModel(asked, model) ? [] : `Requested ${asked}, but ${model} was served.`,
  )
  return [
    ...[...swapped, ...record.warnings].map((one) => [one, false] as const),
    ...record.gaps.map(({ detail }) => [GAP_WARNING + detail, true] as const),
  ]
}
