import { readAcceptance } from '../store/acceptance.js'
import type { RunReader } from '../store/open-run.js'
import type { GateResult, Item } from '../store/schema.js'
import { plural } from '../text/format.js'
import { changeOf, type Pair, pairsOf } from './diff/pairs.js'
import { renamesOf, withRenames } from './diff/renames.js'
import { type DiffSide, type GradedCase, sideOf, TEST } from './diff/side.js'
import { changeLine } from './diff/wording.js'

/** With fewer cases that can regress, not even all of them together reach p < 0.05. */
const FEWEST_TO_TEST = 6

function* testItems(items: Iterable<Item>): Generator<Item> {
  for (const item of items) if (item.grader === TEST) yield { ...item, output_text: null, tool_calls: [] }
}

const scoredIn = (side: DiffSide): GradedCase[] =>
  [...(side.graders.get(TEST)?.values() ?? [])].filter(({ verdict }) => verdict !== 'SKIP')

/** Why the pairs say too little about the run. A partial run is meant to lack most of the baseline's cases. */
function whyTooLittle(old: DiffSide, current: DiffSide, pairs: readonly Pair[], partial: boolean): string | undefined {
  const [before, after] = [scoredIn(old), scoredIn(current)]
  if (!partial && pairs.length * 2 < before.length)
    return `only ${pairs.length} of its ${plural(before.length, 'case')} could be compared`
  const paired = new Set(pairs.map((pair) => pair.after))
  const failsUnseen = after.some((one) => one.verdict !== 'PASS' && !paired.has(one))
  if (pairs.length * 2 < after.length && failsUnseen)
    return `only ${pairs.length} of this run's ${plural(after.length, 'case')} could be compared, and others failed`
  const { regressed, improved } = changeOf(pairs)
  const couldRegress = pairs.filter(({ before, byVerdict }) =>
    byVerdict ? before.verdict === 'PASS' : before.passes > 0,
  ).length
  if (regressed > improved && couldRegress < FEWEST_TO_TEST)
    return `with ${plural(couldRegress, 'case')} that had passed, a regression cannot be told from chance`
  return undefined
}

/** A run in an outage, or without its key, shows nothing of what the agent could do, and would forgive every failure. */
function whyNoMeasure(baseline: RunReader, pairs: readonly Pair[]): string | undefined {
  const errored = pairs.filter(({ before }) => before.verdict === 'ERROR').length
  const forgives = pairs.some(({ after }) => after.verdict !== 'PASS')
  if (errored * 2 <= pairs.length || !forgives || readAcceptance(baseline)) return undefined
  return `${errored} of the ${plural(pairs.length, 'compared case')} errored in it, so it cannot excuse this run's failures`
}

/**
 * Fails if the tests' pass rate fell significantly from a baseline's, or if too little can be compared with it.
 * `compared` holds the ids of the cases that it could compare, which are all that it can forgive.
 */
export function baselineGate(
  baseline: RunReader,
  items: Iterable<Item>,
  partial = false,
): { result: GateResult; compared: Set<string> } {
  const [stored, current] = [sideOf(testItems(baseline.allItems())), sideOf(testItems(items))]
  const renames = renamesOf(stored, current)
  const old = withRenames(stored, renames)
  const pairs = pairsOf(old.graders.get(TEST), current.graders.get(TEST))
  const change = changeOf(pairs)
  const [damage] = baseline.damage
  const tooLittle =
    pairs.length > 0 && (damage ?? whyTooLittle(old, current, pairs, partial) ?? whyNoMeasure(baseline, pairs))
  const parts = [
    `against ${baseline.id}`,
    renames.length > 0 && `${plural(renames.length, 'case')} followed to another file`,
    pairs.length > 0 && `${change.regressed} regressed and ${change.improved} improved`,
    tooLittle ? `but ${tooLittle}` : changeLine(change),
  ]
  const met = pairs.length > 0 && !tooLittle && !(change.significant && (change.change ?? 0) < 0)
  return {
    result: { gate: 'baseline', met, detail: parts.filter(Boolean).join(', ') },
    compared: new Set(pairs.map(({ id }) => id)),
  }
}
