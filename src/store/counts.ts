import { TEST_GRADER } from './items.js'
import type { RunReader } from './open-run.js'
import type { Counts, Item } from './schema.js'
import { type CaseVerdict, caseVerdict, countVerdicts } from './verdicts.js'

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
    const reason = trials.find((item) => item.verdict !== 'PASS')?.evidence ?? null
    if (trials[0]) yield { id: trials[0].item_id, ...caseVerdict(trials), reason }
  }
}

/** A run's cases by verdict, also if it left no result. */
export function countsOf(run: RunReader): Counts {
  return run.result?.cases ?? countVerdicts(Array.from(testVerdicts(run), (one) => one.verdict))
}
