// How trials become one verdict for a case, and cases a pass rate. The report's page uses this too.
import type { Verdict } from '../record/schema.js'
import { wilson } from '../stats/wilson.js'
import type { Counts, Item } from './schema.js'

/** What one grader made of one case. */
export interface CaseVerdict {
  verdict: Verdict
  /** Trials that passed, and trials that were not skipped. */
  passes: number
  scored: number
  /** The mean score, without errors; null if there is none. */
  score: number | null
}

/** Whether `passes` of `trials` reach `rate`, so that 4 of 5 reach 0.8 whatever the rounding. */
export function reaches(passes: number, trials: number, rate: number): boolean {
  return passes >= rate * trials - 1e-9
}

/** One verdict from one grader's items for one case, probes left out. Trials that never ran count against it. */
export function caseVerdict(
  items: readonly Pick<Item, 'verdict' | 'score' | 'trials' | 'min_trial_pass_rate'>[],
): CaseVerdict {
  const seen = { PASS: 0, FAIL: 0, ERROR: 0, SKIP: 0 }
  let sum = 0
  let counted = 0
  for (const item of items) {
    seen[item.verdict]++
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
  const passed = reaches(passes, Math.max(first.trials, items.length), first.min_trial_pass_rate)
  return { verdict: passed ? 'PASS' : seen.FAIL > 0 ? 'FAIL' : 'ERROR', passes, scored, score }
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
