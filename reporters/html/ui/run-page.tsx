import type { ComponentChildren, JSX } from 'preact'
import { useEffect, useLayoutEffect, useMemo, useState } from 'preact/hooks'
import { calibrate } from '../../../src/analysis/calibration.js'
import { strayLabels } from '../../../src/store/labels.js'
import { Cases } from './cases/cases.js'
import { Compare } from './compare/compare.js'
import { count } from './format.js'
import { Overview } from './overview/overview.js'
import { Guard, Notice, Toasts } from './parts.js'
import { itemsIn, reviewedRows } from './review/items.js'
import { troubleOf } from './review/labels.js'
import { ReviewPage } from './review/review.js'
import { filtersOf, linkTo, type Viewing } from './route.js'
import { Scroller } from './scroller.js'
import { type Tab, TopBar } from './top-bar.js'

/** What `runrecord view` adds to a run's page. */
export interface Served {
  runPicker: ComponentChildren
  baselinePicker: ComponentChildren
  runList: ComponentChildren
  /** It changes when someone has changed the run's review. */
  reviewRevision: string
  /** Why the server gave no list of runs. */
  error?: string
  /** Stays on this run when a newer one appears. */
  pin(): void
}

/** A run's tabs, and the view that the hash names. */
export function RunPage({ source, route, served }: Viewing & { served?: Served }): JSX.Element {
  const { editor, config } = source
  const [, redraw] = useState({})
  useLayoutEffect(() => {
    if (editor) editor.onChange = () => redraw({})
  }, [editor])
  useEffect(() => editor?.refresh(), [editor, served?.reviewRevision])
  const review = editor ? editor.review : source.review
  const items = useMemo(() => itemsIn(source.rows), [source])
  const strays = useMemo(() => strayLabels(review, items), [review, items])
  const reviewed = useMemo(() => reviewedRows(source.rows, review), [source, review])
  const isReviewing = route.view === 'review' || !!route.labelling
  const judges = useMemo(
    () => (isReviewing ? calibrate(config.run_id, items, review?.labels ?? [], source.earlier_labels) : []),
    [review, items, isReviewing],
  )
  const name = config.name ? `${config.name}/${config.run_id}` : config.run_id
  const views = [
    'overview',
    'cases',
    'compare',
    ...(served || review || source.earlier_labels.length > 0 ? ['review'] : []),
    ...(served ? ['runs'] : []),
  ]
  const view = route.case ? 'cases' : (views.find((one) => one === route.view) ?? 'overview')
  const counts = new Map([
    ['cases', source.rows.length],
    ['review', reviewed.length],
  ])
  const tabs = views.map((one): Tab => {
    const number = counts.get(one)
    const link = linkTo({ ...filtersOf(route), view: one === 'overview' ? undefined : one })
    return {
      name: one.charAt(0).toUpperCase() + one.slice(1),
      link,
      current: one === view,
      count: number ? count(number) : undefined,
    }
  })
  useEffect(() => {
    document.title = `${route.case ?? name} · runrecord`
  }, [route.case, name])
  const reviewing = { review, editor, pin: served?.pin, labelling: judges.find(({ name }) => name === route.labelling) }
  const trouble = editor ? troubleOf(editor) : []
  return (
    <>
      <TopBar tabs={tabs}>{served?.runPicker ?? <span class="mono">{name}</span>}</TopBar>
      {view === 'cases' ? (
        <Cases source={source} route={route} reviewing={reviewing} />
      ) : (
        <Scroller as="main" key={view}>
          {(view === 'overview' || view === 'review') && strays.map((stray) => <Notice key={stray} text={stray} />)}
          <Guard>
            {view === 'overview' && <Overview source={source} />}
            {view === 'compare' && <Compare source={source} route={route} picker={served?.baselinePicker} />}
            {view === 'review' && <ReviewPage source={source} review={review} judges={judges} />}
            {view === 'runs' && served?.runList}
          </Guard>
        </Scroller>
      )}
      <Toasts texts={trouble.length > 0 ? trouble : [served?.error]} />
    </>
  )
}
