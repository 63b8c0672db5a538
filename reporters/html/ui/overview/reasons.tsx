import type { JSX } from 'preact'
import { useMemo } from 'preact/hooks'
import { groupBy } from '../../../../src/json/maps.js'
import { oneLine, plural } from '../../../../src/text/format.js'
import type { Row } from '../../types.js'
import type { ReportData } from '../data/source.js'
import { useLoad } from '../data/use-load.js'
import { count } from '../format.js'
import { Mark, Section } from '../parts.js'
import { linkTo } from '../route.js'

const MOST_REASONS = 50
const MOST_CASES = 8

function Reason({
  reason,
  rows,
  isNew,
  open,
}: {
  reason: string
  rows: Row[]
  isNew: boolean
  open: boolean
}): JSX.Element {
  return (
    <details class="reason" open={open}>
      <summary>
        <span class="count">{count(rows.length)}</span>
        <span class="text">{reason}</span>
        {isNew && (
          <span class="new" title="No case of the baseline failed for this reason">
            New
          </span>
        )}
      </summary>
      <div class="lines">
        {rows.slice(0, MOST_CASES).map(({ id, test }) => (
          <a key={id} href={linkTo({ case: id, reason })}>
            <Mark verdict={test.verdict}>{oneLine(id)}</Mark>
            <span class="note clipped">{test.reason}</span>
          </a>
        ))}
        {rows.length > MOST_CASES && (
          <a href={linkTo({ view: 'cases', reason })}>
            <span class="all">All {plural(rows.length, 'case')}</span>
          </a>
        )}
      </div>
    </details>
  )
}

/** The cases that did not pass, with one entry a reason. */
export function Reasons({ source }: { source: ReportData }): JSX.Element | null {
  const groups = useMemo(() => {
    const failed = source.rows.filter((row) => row.group !== null)
    return [...groupBy(failed, (row) => row.group as string)]
  }, [source.rows])
  const compared = useLoad(async () => (groups.length > 0 ? source.compared?.() : undefined), 'reasons', source)
  if (groups.length === 0) return null
  const fresh = new Set(compared.value?.diff.reasons.flatMap(({ reason, is_new }) => (is_new ? reason : [])))
  const sorted = groups.toSorted(
    ([a, some], [b, others]) =>
      Number(fresh.has(b)) - Number(fresh.has(a)) || others.length - some.length || (a < b ? -1 : 1),
  )
  const cases = groups.reduce((total, [, rows]) => total + rows.length, 0)
  const shown = groups.length > MOST_REASONS ? `; the first ${MOST_REASONS} are shown` : ''
  return (
    <Section
      title="Failures and errors"
      note={`${plural(cases, 'case')}, for ${plural(groups.length, 'reason')}${shown}`}
    >
      <div class="box">
        {sorted.slice(0, MOST_REASONS).map(([reason, rows]) => (
          <Reason key={reason} reason={reason} rows={rows} isNew={fresh.has(reason)} open={cases <= MOST_CASES} />
        ))}
      </div>
    </Section>
  )
}
