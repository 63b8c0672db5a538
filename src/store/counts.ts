import { catchUserError } from '../errors/user-error.js'
import type { RunReader } from './open-run.js'
import { type ReasonGroup, Reasons } from './reasons.js'
import type { Counts, Item } from './schema.js'
import { type CaseVerdict, caseVerdict, countVerdicts, decidingTrial, TEST_GRADER } from './verdicts.js'

/** A run's items, one case at a time. */
export function* itemsByCase(run: RunReader): Generator<Item[]> {
  let group: Item[] = []
  for (const item of run.allItems()) {
    if (group[0] && group[0].item_id !== item.item_id) {
      yield group
      group = []
    }
    group.push(item)
  }
  if (group.length > 0) yield group
}

/** How each case's own test came out, with the reason of a trial that did not pass. */
export function* testVerdicts(run: RunReader): Generator<CaseVerdict & { id: string; reason: string | null }> {
  for (const items of itemsByCase(run)) {
    const trials = items.filter((item) => item.grader === TEST_GRADER)
    const outcome = caseVerdict(trials)
    const trial = decidingTrial(trials, outcome.verdict)
    if (trial) yield { id: trial.item_id, ...outcome, reason: trial.evidence }
  }
}

/** A run's cases by verdict, also if it left no result. */
export function countsOf(run: RunReader): Counts {
  return run.result?.cases ?? countVerdicts(Array.from(testVerdicts(run), (one) => one.verdict))
}

/** Why a run's cases did not pass. A baseline that cannot be read marks no reason as new; its gate reports it. */
export function reasonsOf(run: RunReader, baseline?: RunReader): ReasonGroup[] {
  const { failed, errored } = run.result?.cases ?? {}
  if (failed === 0 && errored === 0) return []
  const reasons = Reasons.of(run.allItems())
  return reasons.groups(baseline && catchUserError(() => Reasons.of(baseline.allItems())))
}
