// A run's failed cases, grouped by what went wrong.

import { withoutValues } from '../record/reason.js'
import type { Item } from './schema.js'
import { caseVerdict, decidingTrial, TEST_GRADER } from './verdicts.js'

/** The cases that did not pass for one reason. */
export interface ReasonGroup {
  reason: string
  /** Their ids, sorted. */
  cases: string[]
  /** The first of them: how many of its trials passed, the one that is shown, its folder in the run, and its message. */
  example: { passes: number; scored: number; trial: number; record: string; message: string | null }
  /** Whether no case of the baseline failed for this reason. Absent if there is no baseline, or it cannot tell. */
  is_new?: boolean
}

/** The trial that explains why a case did not pass, and its reason; undefined if the case passed or was skipped. */
export function failureIn(trials: readonly Item[]): { item: Item; reason: string; isStored: boolean } | undefined {
  const { verdict } = caseVerdict(trials)
  const item = decidingTrial(trials, verdict)
  if (!item || verdict === 'PASS' || verdict === 'SKIP') return undefined
  const reason = item.verdict === verdict ? item.reason : 'some trials did not run'
  // Format version 1 stores no reason, so there it is read off the message.
  return { item, reason: reason ?? (withoutValues(item.evidence ?? '') || item.status), isStored: reason !== undefined }
}

/** Collects the reasons from a run's items, which come one case after another. */
export class Reasons {
  readonly #groups = new Map<string, ReasonGroup>()
  #trials: Item[] = []
  #areStored = true

  static of(items: Iterable<Item>): Reasons {
    const reasons = new Reasons()
    for (const _ of reasons.from(items));
    return reasons
  }

  /** Passes the items on, so that another reader need not read them again. */
  *from(items: Iterable<Item>): Generator<Item> {
    for (const item of items) {
      if (item.grader === TEST_GRADER) {
        if (item.item_id !== this.#trials[0]?.item_id) this.#endCase()
        this.#trials.push(item)
      }
      yield item
    }
    this.#endCase()
  }

  #endCase(): void {
    const trials = this.#trials
    const failure = failureIn(trials)
    this.#trials = []
    if (!failure) return
    const { item, reason, isStored } = failure
    this.#areStored &&= isStored
    const { passes, scored } = caseVerdict(trials)
    const example = { passes, scored, trial: item.trial, record: item.record, message: item.evidence }
    const group = this.#groups.get(reason) ?? { reason, cases: [], example }
    this.#groups.set(reason, group)
    if (item.item_id < (group.cases[0] ?? '')) {
      group.example = example
      group.cases.unshift(item.item_id)
    } else group.cases.push(item.item_id)
  }

  /** The groups, the largest first. With a baseline, new reasons come before the others. */
  groups(baseline?: Reasons): ReasonGroup[] {
    const canTell = baseline !== undefined && (baseline.#groups.size === 0 || baseline.#areStored === this.#areStored)
    return Array.from(this.#groups.values(), (group) => ({
      ...group,
      cases: group.cases.toSorted(),
      ...(canTell && { is_new: !baseline.#groups.has(group.reason) }),
    })).sort(
      (a, b) =>
        Number(b.is_new === true) - Number(a.is_new === true) ||
        b.cases.length - a.cases.length ||
        (a.reason < b.reason ? -1 : 1),
    )
  }
}
