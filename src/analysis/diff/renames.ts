// A case's id starts with its file's path, so a file that is renamed, split or moved gives its cases new ids.

import { groupBy } from '../../json/maps.js'
import { fileStem } from '../../record/case-id.js'
import { type DiffSide, type GradedCase, TEST } from './side.js'
import type { Rename } from './types.js'

/** A case that only one run has. `name` is its id without its file. */
interface Unpaired {
  id: string
  file: string
  name: string
  input: string | null
}

type CasesById = ReadonlyMap<string, GradedCase>

function unpaired(own: CasesById, other: CasesById): Unpaired[] {
  const found: Unpaired[] = []
  for (const [id, { trials }] of own) {
    const { file, input_sha256: input } = trials[0]
    if (other.has(id) || !file || !id.startsWith(`${fileStem(file)}/`)) continue
    found.push({ id, file, name: id.slice(fileStem(file).length + 1), input })
  }
  return found
}

/** From the most telling to the least. Each pairs the cases that it alone names in both runs. */
const KEYS: ((one: Unpaired) => string)[] = [
  ({ name, input }) => `${name}\0${input}`,
  ({ name, input, file }) => `${name}\0${input}\0${file.split('/').at(-1)}`,
]

/** The cases of the older run that the newer one has in another file. What could be one of several is left alone. */
export function renamesOf(old: DiffSide, current: DiffSide): Rename[] {
  const [before, after] = [old, current].map((side): CasesById => side.graders.get(TEST) ?? new Map()) as [
    CasesById,
    CasesById,
  ]
  const [gone, added] = [new Set(unpaired(before, after)), new Set(unpaired(after, before))]
  const pairs: [Unpaired, Unpaired][] = []
  const pairBy = (oldKey: (one: Unpaired) => string, newKey = oldKey): void => {
    const rivals = groupBy([...added], newKey)
    for (const [key, [was, other]] of groupBy([...gone], oldKey)) {
      const [now, rival] = rivals.get(key) ?? []
      if (!was || !now || other || rival) continue
      pairs.push([was, now])
      gone.delete(was)
      added.delete(now)
    }
  }
  for (const key of KEYS) pairBy(key)
  // Where all that was followed from a file went to one other, so did its cases with a common name or an edited input.
  const moves = groupBy(pairs, ([was]) => was.file)
  const homes = new Map(
    [...moves].map(([file, some]) => [file, [...new Set(some.map(([, now]) => now.file))].join('\0')]),
  )
  pairBy(
    ({ file, name }) => `${homes.get(file) ?? ''}\0${name}`,
    ({ file, name }) => `${file}\0${name}`,
  )
  return pairs.map(([was, now]) => ({ before: was.id, after: now.id }))
}

/** The older run, with its cases under the ids that they have now. */
export function withRenames(old: DiffSide, renames: readonly Rename[]): DiffSide {
  if (renames.length === 0) return old
  const ids = new Map(renames.map(({ before, after }) => [before, after]))
  const renamed = (cases: CasesById) => new Map([...cases].map(([id, graded]) => [ids.get(id) ?? id, graded]))
  return { ...old, graders: new Map([...old.graders].map(([grader, cases]) => [grader, renamed(cases)])) }
}
