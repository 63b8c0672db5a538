// From the differences of single cases to the suspects for a whole grader.
import { fisherGreater } from '../../stats/fisher.js'
import { groupsOf } from './concentration.js'
import { flipCounts, netChange, type Pair, STRICT } from './pairs.js'
import type { Factor, GraderDiff, Suspect } from './types.js'

/** A grader's figures, before a conclusion is drawn from them. */
export type Findings = Omit<GraderDiff, 'conclusion'>

/** Whether `hits` of `size` is significantly more than `otherHits` of `otherSize`. */
export function exceeds(hits: number, size: number, otherHits: number, otherSize: number): boolean {
  const table = [
    [hits, size - hits],
    [otherHits, otherSize - otherHits],
  ]
  return size > 0 && otherSize > 0 && fisherGreater(table) < STRICT
}

/**
 * What may have moved a grader. A factor is suspect if the cases where it differs hold half of a significant change,
 * or flip more often than the rest, which also finds an edit whose flips cancel out.
 */
export function suspectsOf(found: Findings, pairs: readonly Pair[], exposed: Map<Factor, Pair[]>): Suspect[] {
  const net = netChange(pairs)
  const holdsChange = (some: readonly Pair[]): boolean => found.significant && netChange(some) / net >= 0.5
  const flipsMore = (some: readonly Pair[]): boolean => {
    const { improved, regressed } = flipCounts(some)
    const flips = improved + regressed
    return exceeds(flips, some.length, found.improved + found.regressed - flips, pairs.length - some.length)
  }
  let suspects: Suspect[] = [...exposed].flatMap(([factor, some]) =>
    holdsChange(some) || flipsMore(some) ? factor : [],
  )

  const document = found.concentrations.find(({ by, q }) => by === 'document' && q < STRICT)
  if (document) {
    const readers = pairs.filter((pair) => groupsOf(pair, 'document').includes(document.name))
    // A changed document reaches the agent as a changed tool result, which is then no second suspect.
    const others = suspects.filter((suspect) => suspect !== 'tool_result')
    const inside = new Set(readers)
    const elsewhere = (exposed.get('tool_result') ?? []).filter((pair) => !inside.has(pair))
    if (holdsChange(readers) || (others.length === 0 && !holdsChange(elsewhere))) suspects = [...others, 'document']
  }
  if (holdsChange(pairs.filter(({ before, after }) => before.verdict === 'ERROR' || after.verdict === 'ERROR'))) {
    suspects.push('errors')
  }
  if (suspects.length === 0 && found.significant) {
    // Several edits can hold the change between them, though none does alone.
    const helping = [...exposed].filter(([, some]) => netChange(some) / net > 0)
    if (holdsChange([...new Set(helping.flatMap(([, some]) => some))])) suspects = helping.map(([factor]) => factor)
  }
  return found.hacking?.suspected ? ['padding', ...suspects] : suspects
}
