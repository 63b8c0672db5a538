// Which changes in different cases are one difference. In a template, one edit reads differently in every case.
import { ALIKE, likeness, wordsOf } from '../../edits/similarity.js'
import type { LineEdit } from './lines.js'
import type { CaseChange } from './types.js'

/** The changes that are one difference, by case. */
export type ChangeGroup = Map<string, CaseChange[]>

/** A group's first change, which stands for the rest. */
export const exampleOf = (group: ChangeGroup): CaseChange => group.values().next().value?.[0] as CaseChange

const wordKeys = ({ words }: LineEdit): string[] => words.map(({ removed, added }) => `${removed}\0${added}`)

function isSameEdit(a: LineEdit, b: LineEdit): boolean {
  const isAlike = (side: 'removed' | 'added'): boolean => likeness(a[side] ?? '', b[side] ?? '') >= ALIKE
  if (a.removed === null || a.added === null) return isAlike('removed') && isAlike('added')
  const shared = wordKeys(a).filter((key) => wordKeys(b).includes(key)).length
  if (shared === a.words.length && shared === b.words.length) return true
  return a.kept.trim() !== '' && (a.kept === b.kept || (shared > 0 && isAlike('added')))
}

/** Lines are compared only if they share a start, an end or a change of words, or the time would be quadratic. */
function bucketsOf(line: LineEdit): string[] {
  const words = wordsOf(line.added ?? line.removed ?? '')
  return [`<${words[0]}`, `>${words.at(-1)}`, ...wordKeys(line)]
}

function keyOf({ factor, title, removed, added }: CaseChange): string {
  return JSON.stringify(factor === 'prompt' || factor === 'model' ? [title, removed, added] : [title])
}

/** Groups the changes of all cases, in the order in which they were first seen. */
export function groupChanges(changesByCase: ReadonlyMap<string, readonly CaseChange[]>): ChangeGroup[] {
  const equal = new Map<string, ChangeGroup>()
  for (const [caseId, changes] of changesByCase) {
    const seen = new Map<string, number>()
    for (const change of changes) {
      let key = keyOf(change)
      // The same line can be edited in two places, and these are two edits.
      if (change.factor === 'prompt') key += seen.set(key, (seen.get(key) ?? 0) + 1).get(key)
      const group: ChangeGroup = equal.get(key) ?? new Map()
      equal.set(key, group.set(caseId, [...(group.get(caseId) ?? []), change]))
    }
  }
  const buckets = new Map<string, ChangeGroup[]>()
  return [...equal.values()].filter((group) => {
    const { factor, line } = exampleOf(group)
    if (factor !== 'prompt' || !line) return true
    const same = bucketsOf(line)
      .flatMap((bucket) => buckets.get(bucket)?.slice(0, 50) ?? [])
      .find(
        (other) => ![...group.keys()].some((id) => other.has(id)) && isSameEdit(line, exampleOf(other).line ?? line),
      )
    if (same) for (const [caseId, changes] of group) same.set(caseId, changes)
    else for (const bucket of bucketsOf(line)) if (!buckets.get(bucket)?.push(group)) buckets.set(bucket, [group])
    return !same
  })
}

/** Several groups as one. */
export function joinGroups(groups: readonly ChangeGroup[]): ChangeGroup {
  const joined: ChangeGroup = new Map()
  for (const [caseId, changes] of groups.flatMap((group) => [...group]))
    joined.set(caseId, [...(joined.get(caseId) ?? []), ...changes])
  return joined
}
