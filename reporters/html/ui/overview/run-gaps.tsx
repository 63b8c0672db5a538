import type { JSX } from 'preact'
import { GAP_WARNING } from '../../../../src/record/gaps.js'
import { plural } from '../../../../src/text/format.js'
import type { Row } from '../../types.js'
import { count } from '../format.js'
import { Gaps } from '../gaps.js'
import { linkTo } from '../route.js'

/** How many cases have gaps, and what the run's warnings say of each gap. */
export function RunGaps({ rows, warnings }: { rows: Row[]; warnings: string[] }): JSX.Element | null {
  const cases = rows.filter((row) => row.has_gaps)
  const details = warnings.map((one) => one.slice(GAP_WARNING.length))
  if (cases.length + details.length === 0) return null
  const passed = cases.filter(({ test }) => test.verdict === 'PASS').length
  // A gap in an attempt that was retried is among the warnings, but in no row.
  const title =
    cases.length === 0
      ? 'Gaps in attempts that were retried.'
      : `Gaps in ${plural(cases.length, 'case')}${passed > 0 ? `, of which ${count(passed)} passed` : ''}.`
  return (
    <Gaps title={title} details={details}>
      The agent may have done more than this report shows.{' '}
      {cases.length > 0 && <a href={linkTo({ view: 'cases', status: 'with_gaps' })}>Show the cases</a>}
    </Gaps>
  )
}
