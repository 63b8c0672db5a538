import type { JSX } from 'preact'
import { useMemo, useRef } from 'preact/hooks'
import { oneLine, plural } from '../../../../src/text/format.js'
import { Case } from '../case/case.js'
import type { ReportData } from '../data/source.js'
import { useLoad } from '../data/use-load.js'
import { count, sentence } from '../format.js'
import { isComposing, useKeys } from '../keys.js'
import { Empty, Guard, Notice } from '../parts.js'
import type { Reviewing } from '../review/labels.js'
import { linkTo, linkWith, type PageRoute, replaceWith, type Viewing } from '../route.js'
import { Scroller } from '../scroller.js'
import { filtered, rowText, STATUSES } from './filter.js'
import { CaseList } from './list.js'

const distinct = (names: string[]): string[] => [...new Set(names)].sort()

function Filter({
  field,
  choices,
  route,
}: {
  field: 'status' | 'reason' | 'tag' | 'tool' | 'judge'
  choices: string[]
  route: PageRoute
}): JSX.Element | null {
  const chosen = route[field] ?? ''
  if (choices.length === 0 && !chosen) return null
  return (
    <select
      aria-label={sentence(field)}
      class={chosen && 'chosen'}
      value={chosen}
      onChange={(event) => location.assign(linkWith({ [field]: event.currentTarget.value }))}
    >
      <option value="">Any {field}</option>
      {(chosen && !choices.includes(chosen) ? [chosen, ...choices] : choices).map((choice) => (
        <option key={choice} value={choice}>
          {field === 'status' ? sentence(choice) : oneLine(choice, 60)}
        </option>
      ))}
    </select>
  )
}

/** Each case's text for the search, once there is one: first from the index alone, then with the records. */
function useSearchTexts(source: ReportData, wanted: boolean) {
  const { value, error } = useLoad(async () => (wanted ? source.searchTexts() : undefined), String(wanted), source)
  const texts = useMemo(
    () =>
      wanted ? new Map(source.rows.map((row) => [row.id, `${rowText(row)}\n${value?.get(row.id) ?? ''}`])) : undefined,
    [source, wanted, value],
  )
  const unread = value ? source.rows.filter((row) => !value.has(row.id)).length : 0
  return {
    texts,
    searching: wanted && !value && !error,
    problem:
      error ??
      (unread > 0 &&
        `${plural(unread, 'case')} without a transcript here: only names and the start of answers and errors were searched.`),
  }
}

/** The list of cases with its filters, and beside it the open case. */
export function Cases({ source, route, reviewing }: Viewing & { reviewing: Reviewing }): JSX.Element {
  const all = source.rows
  const search = useRef<HTMLInputElement>(null)
  const { texts, searching, problem } = useSearchTexts(source, !!route.q)
  const rows = useMemo(
    () => filtered(all, route, new Set(source.result?.flaky), texts),
    [all, texts, route.q, route.status, route.reason, route.tag, route.tool, route.judge],
  )
  const choices = useMemo(
    () => ({
      status: [...STATUSES.keys(), 'flaky', ...(all.some((row) => row.has_gaps) ? ['with_gaps'] : [])],
      reason: distinct(all.flatMap((row) => row.group ?? [])),
      tag: distinct(all.flatMap((row) => row.tags)),
      tool: distinct(all.flatMap((row) => row.tools)),
      judge: distinct(all.flatMap((row) => row.judges.map(({ name }) => name))),
    }),
    [all],
  )
  const open = all.find((row) => row.id === route.case)
  const closed = linkWith({ view: 'cases', case: undefined, attempt: undefined })
  const move = (by: number): void => {
    const next = rows[(open ? rows.indexOf(open) : -1) + by]
    if (next) replaceWith(linkWith({ view: 'cases', case: next.id, attempt: undefined }))
  }
  useKeys({
    j: () => move(1),
    k: () => move(-1),
    '/': () => search.current?.select(),
    Escape: () => location.assign(closed),
  })
  return (
    <main class={route.case ? 'cases split' : 'cases'}>
      <div class="index">
        <search class="filters">
          <input
            ref={search}
            type="search"
            aria-label="Search"
            placeholder="Search names and transcripts"
            value={route.q ?? ''}
            onInput={(event) => replaceWith(linkWith({ q: event.currentTarget.value }))}
            onKeyDown={(event) => {
              if (event.key !== 'Enter' || isComposing(event)) return
              event.currentTarget.blur()
              move(1)
            }}
          />
          {(['status', 'reason', 'tag', 'tool', 'judge'] as const).map((field) => (
            <Filter key={field} field={field} choices={choices[field]} route={route} />
          ))}
          <output class="note">
            {searching
              ? 'Searching…'
              : rows.length < all.length
                ? `${count(rows.length)} of ${plural(all.length, 'case')}`
                : plural(all.length, 'case')}
          </output>
        </search>
        {problem && <Notice text={problem} />}
        {rows.length > 0 ? (
          <CaseList rows={rows} route={route} />
        ) : searching ? null : (
          <Empty title={all.length > 0 ? 'No case matches' : 'No cases'}>
            {all.length > 0 && <a href={linkTo({ view: 'cases', case: route.case })}>Clear the filters</a>}
          </Empty>
        )}
      </div>
      {route.case && (
        <Scroller as="article" key={route.case}>
          <a class="back" href={closed}>
            ← All cases
          </a>
          <Guard>
            {open ? (
              <Case source={source} row={open} route={route} reviewing={reviewing} />
            ) : (
              <Empty title="No such case" text={`This run has no case "${oneLine(route.case)}".`} />
            )}
          </Guard>
        </Scroller>
      )}
    </main>
  )
}
