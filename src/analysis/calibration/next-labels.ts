// How many labels a judge still needs, and which items should get them.
import { seededRandom } from '../../stats/random.js'
import { itemKey } from '../../store/labels.js'
import type { JudgedItem, VerdictGroups } from './groups.js'
import type { Calibration } from './types.js'

/** Each verdict needs this many labels, or fewer if it is rare: one for each twentieth of the items. */
const LEAST_LABELS = 5
const LEAST_OFFERED = 5

/** How many more labels the judge's passes, fails and errors need. Errors need none, unless there is nothing else. */
export function labelsLacking({ pass, fail, error }: VerdictGroups): number[] {
  const items = pass.size + fail.size + error.size
  return [pass, fail, error].map((group) => {
    const isNeeded = group !== error || error.size === items
    const least = isNeeded ? Math.min(group.size, LEAST_LABELS, Math.ceil((20 * group.size) / items)) : 0
    return Math.max(0, least - group.labelled)
  })
}

/** An item's place in its verdict's queue depends only on it and the seed, so labelling one moves no other. */
function inRandomOrder(items: readonly JudgedItem[], seed: string): JudgedItem[] {
  return items
    .map((item) => ({ item, place: seededRandom(`${seed} ${itemKey(item)}`)() }))
    .sort((a, b) => a.place - b.place)
    .map(({ item }) => item)
}

/**
 * The items to label next, at random within each verdict. Verdicts that lack labels come first. After that each gets
 * labels by the square root of its size: the rate needs them by size, but the judge's errors need both verdicts.
 */
export function nextToLabel(groups: VerdictGroups, seed: string): Calibration['next'] {
  const lacking = labelsLacking(groups)
  const offers = [groups.pass, groups.fail, groups.error].flatMap(({ size, labelled, unlabelled }, verdict) =>
    inRandomOrder(unlabelled, seed)
      .slice(0, LEAST_LABELS + LEAST_OFFERED)
      .map((item, at) => ({
        item,
        isNeeded: at < (lacking[verdict] ?? 0),
        turn: (labelled + at + 1) / Math.sqrt(size),
      })),
  )
  const chosen = offers
    .sort((a, b) => Number(b.isNeeded) - Number(a.isNeeded) || a.turn - b.turn)
    .slice(0, Math.max(LEAST_OFFERED, offers.filter(({ isNeeded }) => isNeeded).length))
  return chosen.map(({ item: { case_id, trial } }) => ({ case_id, trial }))
}
