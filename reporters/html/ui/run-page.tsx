import type { ComponentChildren, JSX } from 'preact'
import { useEffect, useState } from 'preact/hooks'
import type { Review } from '../../../src/store/review.js'
import { Cases } from './cases/cases.js'
import { Compare } from './compare/compare.js'
import type { ReportData } from './data/source.js'
import { count } from './format.js'
import { Overview } from './overview/overview.js'
import { Guard } from './parts.js'
import { ReviewPage } from './review/review.js'
import { linkTo, type Route } from './route.js'
import { type Tab, TopBar } from './top-bar.js'

/** What `runrecord view` adds to a run's page. */
export interface Served {
  runPicker: ComponentChildren
  baselinePicker: ComponentChildren
  runList: ComponentChildren
  /** Stays on this run when a newer one appears. */
  pin(): void
}

/** A run's tabs, and the view that the hash names. */
export function RunPage({ source, route, served }: { source: ReportData; route: Route; served?: Served }): JSX.Element {
  const [saved, setSaved] = useState<{ of: ReportData; review: Review }>()
  const review = saved?.of === source ? saved.review : source.review
  const { save, config } = source
  const name = config.name ? `${config.name}/${config.run_id}` : config.run_id
  const views = ['overview', 'cases', 'compare', ...(served || review ? ['review'] : []), ...(served ? ['runs'] : [])]
  const view = route.case ? 'cases' : (views.find((one) => one === route.view) ?? 'overview')
  const counts = new Map([
    ['cases', source.rows.length],
    ['review', review?.reviewed_cases],
  ])
  const tabs = views.map((one): Tab => {
    const number = counts.get(one)
    const link = linkTo({ view: one === 'overview' ? undefined : one })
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
  const reviewing = {
    review,
    pin: served?.pin,
    save: save && (async (change: Parameters<typeof save>[0]) => setSaved({ of: source, review: await save(change) })),
  }
  return (
    <>
      <TopBar tabs={tabs}>{served?.runPicker ?? <span class="mono">{name}</span>}</TopBar>
      {view === 'cases' ? (
        <Cases source={source} route={route} reviewing={reviewing} />
      ) : (
        <main class="scroller" key={view}>
          <div class="page">
            <Guard>
              {view === 'overview' && <Overview source={source} />}
              {view === 'compare' && <Compare source={source} route={route} picker={served?.baselinePicker} />}
              {view === 'review' && <ReviewPage source={source} review={review} />}
              {view === 'runs' && served?.runList}
            </Guard>
          </div>
        </main>
      )}
    </>
  )
}
