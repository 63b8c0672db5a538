import type { JSX } from 'preact'
import { useLayoutEffect, useRef, useState } from 'preact/hooks'
import { mean } from '../../../../src/stats/describe.js'
import { trialsLabel } from '../../../../src/store/verdicts.js'
import { dollars, duration, oneLine } from '../../../../src/text/format.js'
import type { Row } from '../../types.js'
import { known, sentence } from '../format.js'
import { GapChip } from '../gaps.js'
import { Mark } from '../parts.js'
import { linkWith, type PageRoute } from '../route.js'
import { takeKeyboard } from '../scroller.js'
import { gradedOf } from './filter.js'

/** As in cases.css. */
const ROW_HEIGHT = 52
const SPARE_ROWS = 8

function CaseRow({ row, route }: { row: Row; route: PageRoute }): JSX.Element {
  const { verdict, reason, advisory, ...trials } = gradedOf(row, route.judge)
  const cut = row.id.lastIndexOf('/') + 1
  const against = row.judges.filter((judge) => judge.verdict === 'FAIL' || judge.verdict === 'ERROR')
  return (
    <a
      class="case-row"
      href={linkWith({ view: 'cases', case: row.id, attempt: undefined })}
      aria-current={row.id === route.case || undefined}
      title={row.id}
    >
      <Mark verdict={verdict} advisory={advisory} />
      <span class="id">
        <span class="note clipped">{oneLine(row.id.slice(0, cut))}</span>
        <span class="clipped">{oneLine(row.id.slice(cut), 200)}</span>
        {trialsLabel(trials) && <span class="chip">{trialsLabel(trials)}</span>}
        {row.has_gaps && <GapChip />}
      </span>
      <span class="reason note clipped">{reason ?? row.output}</span>
      <span class="chips wide">
        {against.slice(0, 2).map(({ name, verdict, advisory }) => (
          <span key={name} class="chip">
            <Mark verdict={verdict} advisory={advisory}>
              {oneLine(name, 24)}
            </Mark>
          </span>
        ))}
        {row.tags.slice(0, 3).map((tag) => (
          <span key={tag} class="chip">
            {oneLine(tag, 24)}
          </span>
        ))}
      </span>
      <span class="number note wide">{known(mean(row.latencies.map(([ms]) => ms)), duration)}</span>
      <span class="number note wide">{known(row.cost_usd, dollars)}</span>
    </a>
  )
}

/** The cases. Only the rows in view are drawn. */
export function CaseList({ rows, route }: { rows: Row[]; route: PageRoute }): JSX.Element {
  const scroller = useRef<HTMLElement>(null)
  const [top, setTop] = useState(0)
  const selected = rows.findIndex((row) => row.id === route.case)
  useLayoutEffect(() => {
    scroller.current?.scrollTo(0, 0)
    setTop(0)
  }, [route.q, route.status, route.tag, route.tool, route.judge])
  useLayoutEffect(() => {
    const list = scroller.current
    if (!list || selected === -1) return
    const start = selected * ROW_HEIGHT
    list.scrollTop = Math.min(start, Math.max(list.scrollTop, start + ROW_HEIGHT - list.clientHeight))
    setTop(Math.floor(list.scrollTop / ROW_HEIGHT))
  }, [selected])
  useLayoutEffect(() => {
    if (!route.case) takeKeyboard(scroller.current)
  }, [route.case])
  const average = rows.some(({ test }) => test.trials.length > 1) ? 'Mean ' : ''
  const first = Math.max(0, top - SPARE_ROWS)
  const shown = rows.slice(first, top + Math.ceil(Math.max(innerHeight, screen.height) / ROW_HEIGHT) + SPARE_ROWS)
  return (
    <>
      <div class="case-columns">
        <span>
          {route.judge ? `Case, as judged by ${oneLine(route.judge, 40)}` : 'Case, with its failure or answer'}
        </span>
        <span class="wide">Judges and tags</span>
        <span class="number wide">{sentence(`${average}latency`)}</span>
        <span class="number wide">{sentence(`${average}cost`)}</span>
      </div>
      <nav
        tabIndex={-1}
        class="case-list"
        aria-label="Cases"
        ref={scroller}
        onScroll={(event) => setTop(Math.floor(event.currentTarget.scrollTop / ROW_HEIGHT))}
      >
        <div style={{ height: `${rows.length * ROW_HEIGHT}px`, paddingTop: `${first * ROW_HEIGHT}px` }}>
          {shown.map((row) => (
            <CaseRow key={row.id} row={row} route={route} />
          ))}
        </div>
      </nav>
    </>
  )
}
