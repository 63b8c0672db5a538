// How trials become one verdict for a case, and cases a pass rate. The report's page uses this too.
import type { Verdict } from '../record/schema.js'
import { wilson } from '../stats/wilson.js'
import type { Counts, Item } from './schema.js'

/** The `grader` of the item that holds a test's own outcome. */
export const TEST_GRADER = 'test'

/** What one grader made of one case. */
export interface CaseVerdict {
  verdict: Verdict
  /** Trials that passed, and trials that were not skipped. */
  passes: number
  scored: number
  /** The mean score, without errors; null if there is none. */
  score: number | null
  /** Set if `stopEarly` ended the case. `passes` of `scored` is then no estimate of how often it passes. */
  stopped_early?: true
}

/** Whether `passes` of `trials` reach `rate`, so that 4 of 5 reach 0.8 whatever the rounding. */
export function reaches(passes: number, trials: number, rate: number): boolean {
  return passes >= rate * trials - 1e-9
}

/**
 * The verdict that no outcome of the remaining trials can change; undefined if there is none yet. Errors alone settle
 * nothing, since a later failure would make the case a failed one, which gates treat differently.
 */
export function settledVerdict(
  seen: { passes: number; failures: number; ran: number },
  trials: number,
  rate: number,
): 'PASS' | 'FAIL' | undefined {
  if (reaches(seen.passes, trials, rate)) return 'PASS'
  return seen.failures > 0 && !reaches(seen.passes + trials - seen.ran, trials, rate) ? 'FAIL' : undefined
}

/** A case's trials in a few characters, such as `3/5`; empty for a case with one trial. */
export function trialsLabel({ passes, scored, stopped_early }: Omit<CaseVerdict, 'verdict' | 'score'>): string {
  return stopped_early ? `stopped after trial ${scored}` : scored > 1 ? `${passes}/${scored}` : ''
}

type Judged = Pick<Item, 'verdict' | 'score' | 'trials' | 'min_trial_pass_rate'> &
  Partial<Pick<Item, 'grader' | 'trial' | 'stopped_early'>>

/** One verdict from one grader's items for one case, probes left out. Trials that never ran count against it. */
export function caseVerdict(items: readonly Judged[]): CaseVerdict {
  const seen = { PASS: 0, FAIL: 0, ERROR: 0, SKIP: 0 }
  let sum = 0
  let counted = 0
  let stop: Judged | undefined
  for (const item of items) {
    seen[item.verdict]++
    if (item.stopped_early) stop = item
    if (item.verdict === 'ERROR' || item.score === null) continue
    sum += item.score
    counted++
  }
  const { PASS: passes, SKIP: skipped } = seen
  const scored = items.length - skipped
  const score = counted === 0 ? null : sum / counted
  const first = items[0]
  // Vitest ends a test at the trial that skips it.
  if (!first || (skipped > 0 && passes === scored)) return { verdict: 'SKIP', passes, scored, score }
  const rate = first.min_trial_pass_rate
  const ran = Math.max(stop?.trial ?? first.trials, items.length)
  if (stop?.grader === 'test') {
    // A re-score can unsettle a case, whose other trials were never run.
    const verdict = settledVerdict({ passes, failures: seen.FAIL, ran }, first.trials, rate) ?? 'ERROR'
    return { verdict, passes, scored, score: null, stopped_early: true }
  }
  const verdict = reaches(passes, ran, rate) ? 'PASS' : seen.FAIL > 0 ? 'FAIL' : 'ERROR'
  return stop ? { verdict, passes, scored, score, stopped_early: true } : { verdict, passes, scored, score }
}

/** The trial that best explains a case's verdict. */
export function decidingTrial<Trial extends Pick<Item, 'verdict'>>(
  trials: readonly Trial[],
  verdict: Verdict,
): Trial | undefined {
  const against = trials.filter((trial) => trial.verdict !== 'PASS')
  return against.find((trial) => trial.verdict === verdict) ?? against[0] ?? trials[0]
}

/** Cases counted by verdict, with their pass rate and its interval. */
export function countVerdicts(verdicts: Iterable<Verdict>): Counts {
  const seen = { PASS: 0, FAIL: 0, ERROR: 0, SKIP: 0 }
  for (const verdict of verdicts) seen[verdict]++
  const total = seen.PASS + seen.FAIL + seen.ERROR
  return {
    passed: seen.PASS,
    failed: seen.FAIL,
    errored: seen.ERROR,
    skipped: seen.SKIP,
    pass_rate: total === 0 ? null : seen.PASS / total,
    interval: wilson(seen.PASS, total),
  }
}
