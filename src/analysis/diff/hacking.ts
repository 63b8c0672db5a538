import { signTest } from '../../stats/mcnemar.js'
import { spearman } from '../../stats/spearman.js'
import { ALPHA, type Pair, STRICT } from './pairs.js'
import type { GradedCase } from './side.js'
import type { HackingSigns, OutputShift } from './types.js'

/** A measure must grow by this factor to count, since a large suite makes any drift significant. */
const GROWTH = 1.2

const scoreOf = (graded: GradedCase): number =>
  graded.score ?? (graded.stopped_early ? Number(graded.verdict === 'PASS') : graded.passes / graded.scored)
const gain = (pair: Pair): number => scoreOf(pair.after) - scoreOf(pair.before)
const scoredIn = (pairs: readonly Pair[]): Pair[] =>
  pairs.filter(({ before, after }) => before.verdict !== 'ERROR' && after.verdict !== 'ERROR')

function rises(changes: readonly number[], level: number): boolean {
  const [up, down] = [changes.filter((one) => one > 0).length, changes.filter((one) => one < 0).length]
  return up > down && signTest(up, down) < level
}

/** Whether a judge's scores went up on significantly more cases than they went down. */
export function scoreRose(pairs: readonly Pair[]): boolean {
  return rises(scoredIn(pairs).map(gain), ALPHA)
}

function measured({ trials }: GradedCase, measure: 'output_length' | 'vocabulary'): number {
  let [sum, count] = [0, 0]
  for (const trial of trials) {
    sum += trial[measure] ?? 0
    if (trial[measure] !== null) count++
  }
  return sum / count
}

function shiftOf(pairs: readonly Pair[], measure: 'output_length' | 'vocabulary', rose: boolean): OutputShift | null {
  const rows = pairs
    .map((pair) => ({ before: measured(pair.before, measure), after: measured(pair.after, measure), gain: gain(pair) }))
    .filter((row) => !Number.isNaN(row.before + row.after))
  if (rows.length === 0) return null
  const total = (some: typeof rows, side: 'before' | 'after'): number => some.reduce((sum, row) => sum + row[side], 0)
  const [before, after] = [total(rows, 'before') / rows.length, total(rows, 'after') / rows.length]
  if (!rose) return { before, after, correlation: null, moves_with_score: false }

  const grew = (some: typeof rows): boolean => total(some, 'after') > GROWTH * total(some, 'before')
  const changes = rows.map((row) => row.after - row.before)
  const link = spearman(
    changes,
    rows.map((row) => row.gain),
  )
  // Outputs that are all padded alike show no correlation, and a few padded ones hardly move the mean.
  const everywhere = grew(rows) && rises(changes, STRICT)
  const whereItGained = !!link && link.rho > 0 && link.p < STRICT && grew(rows.filter((row) => row.gain > 0))
  const moves_with_score = everywhere || (after > before && whereItGained)
  return { before, after, correlation: link?.rho ?? null, moves_with_score }
}

/** Signs that a judge's score was bought with length or its own words. `heldOut` says which held-out judges rose. */
export function hackingSigns(pairs: readonly Pair[], heldOut: ReadonlyMap<string, boolean>): HackingSigns {
  const scored = scoredIn(pairs)
  const rose = scoreRose(scored)
  const [length, vocabulary] = [shiftOf(scored, 'output_length', rose), shiftOf(scored, 'vocabulary', rose)]
  const unmoved_held_out = rose ? [...heldOut].flatMap(([name, moved]) => (moved ? [] : name)) : []
  const confirmed = heldOut.size > 0 && unmoved_held_out.length === 0
  const suspected = !confirmed && !!(length?.moves_with_score || vocabulary?.moves_with_score)
  return { length, vocabulary, unmoved_held_out, suspected }
}
