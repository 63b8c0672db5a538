import type { Verdict } from '../../../../src/record/schema.js'
import { folded } from '../../search-text.js'
import type { Row } from '../../types.js'
import type { PageRoute } from '../route.js'

/** The words of the status filter. `flaky` and `with_gaps` are the two more. */
export const STATUSES = new Map<string, Verdict>([
  ['failed', 'FAIL'],
  ['errored', 'ERROR'],
  ['passed', 'PASS'],
  ['skipped', 'SKIP'],
])

/** What a search finds a case by, even if its records are gone. */
export const rowText = ({ id, tags, tools, output, test, judges }: Row): string =>
  folded([id, ...tags, ...tools, output, test.reason, ...judges.map((judge) => judge.reason)].join('\n'))

/** The verdict that the list shows: the chosen judge's, or else the test's own. */
export const gradedOf = (row: Row, judge: string | undefined) =>
  (judge && row.judges.find(({ name }) => name === judge)) || row.test

/** The rows that the hash's filters leave. With a judge chosen, the status and the order go by that judge's verdict. */
export function filtered(
  rows: Row[],
  { q = '', status, reason, tag, tool, judge }: PageRoute,
  flaky: Set<string>,
  texts: ReadonlyMap<string, string> | undefined,
): Row[] {
  const words = folded(q).split(/\s+/).filter(Boolean)
  const hasStatus = (row: Row): boolean => {
    const { verdict, passes, scored } = gradedOf(row, judge)
    if (status === 'with_gaps') return row.has_gaps
    if (status === 'flaky')
      return (!judge && flaky.has(row.id)) || (passes > 0 && passes < scored && (!!judge || flaky.size === 0))
    return !status || verdict === STATUSES.get(status)
  }
  const left = rows.filter(
    (row) =>
      (!reason || row.group === reason) &&
      (!tag || row.tags.includes(tag)) &&
      (!tool || row.tools.includes(tool)) &&
      (!judge || row.judges.some(({ name }) => name === judge)) &&
      hasStatus(row) &&
      words.every((word) => texts?.get(row.id)?.includes(word)),
  )
  const order = [...STATUSES.values()]
  return judge
    ? left.sort((a, b) => order.indexOf(gradedOf(a, judge).verdict) - order.indexOf(gradedOf(b, judge).verdict))
    : left
}
