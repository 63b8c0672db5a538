import { benjaminiHochberg } from '../../stats/benjamini-hochberg.js'
import { fisherGreater } from '../../stats/fisher.js'
import { ALPHA, type Pair } from './pairs.js'
import type { Trial } from './side.js'
import type { Concentration, GraderDiff } from './types.js'

/** Fewer flips than this would look even wherever they fell. */
const ENOUGH_FLIPS = 10

const NONE: readonly string[] = []
const namesIn = (trial: Trial, by: Concentration['by']) => (by === 'tag' ? trial.tags : trial.retrieved_doc_ids) ?? NONE

/** A case's tags, or the documents that it retrieved, in either run. */
export function groupsOf({ before, after }: Pair, by: Concentration['by']): readonly string[] {
  const first = namesIn(before.trials[0], by)
  const second = namesIn(after.trials[0], by)
  const isSingle = before.trials.length === 1 && after.trials.length === 1
  if (isSingle && first.length < 2 && second.length < 2 && first[0] === second[0]) return first
  return [...new Set([...before.trials, ...after.trials].flatMap((trial) => namesIn(trial, by)))]
}

function tables(pairs: readonly Pair[], by: Concentration['by'], direction: Concentration['direction']) {
  // Only a case that passed can regress, so a tag that mostly passes must not stand out for that alone.
  const atRisk = pairs.filter((pair) => (pair.before.verdict === 'PASS') === (direction === 'regressed'))
  const allFlips = atRisk.filter((pair) => pair.flip).length
  const groups = new Map<string, Concentration>()
  for (const pair of allFlips === 0 ? [] : atRisk) {
    for (const name of groupsOf(pair, by)) {
      let group = groups.get(name)
      if (!group) {
        group = {
          by,
          name,
          direction,
          flips: 0,
          cases: 0,
          other_flips: allFlips,
          other_cases: atRisk.length,
          p: 1,
          q: 1,
        }
        groups.set(name, group)
      }
      const flipped = pair.flip ? 1 : 0
      group.cases++
      group.other_cases--
      group.flips += flipped
      group.other_flips -= flipped
    }
  }
  return [...groups.values()].filter((group) => group.other_cases > 0)
}

/** The tags and documents in which flips concentrate, at a false discovery rate of 5%. */
export function concentrationOf(pairs: readonly Pair[]): Pick<GraderDiff, 'concentrations' | 'spread'> {
  const groups = (['tag', 'document'] as const).flatMap((by) =>
    (['regressed', 'improved'] as const).flatMap((direction) => tables(pairs, by, direction)),
  )
  // One flip is no concentration. Groups that are not tested still count in the correction, as if their p were 1.
  const tested = groups.filter((one) => one.flips > 1 && one.flips * one.other_cases > one.other_flips * one.cases)
  const ps = tested.map(({ flips, cases, other_flips, other_cases }) =>
    fisherGreater([
      [flips, cases - flips],
      [other_flips, other_cases - other_flips],
    ]),
  )
  const concentrations = benjaminiHochberg(ps)
    .map((q, at) => ({ ...(tested[at] as Concentration), p: ps[at] ?? 1, q: (q * groups.length) / tested.length }))
    .filter(({ q }) => q < ALPHA)
    .sort((a, b) => a.p - b.p || b.flips - a.flips)
  const canTell = groups.length > 0 && pairs.filter((pair) => pair.flip).length >= ENOUGH_FLIPS
  return { concentrations, spread: concentrations.length > 0 ? 'concentrated' : canTell ? 'even' : 'unknown' }
}
