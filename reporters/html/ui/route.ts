// Everything that is on show is in the hash, so that any view can be linked to.
import { useLayoutEffect, useState } from 'preact/hooks'
import { pick } from '../../../src/json/raw.js'
import type { ReportData } from './data/source.js'

/** The hash's fields. */
export type PageRoute = Partial<
  Record<
    | 'run'
    | 'baseline'
    | 'view'
    | 'case'
    | 'attempt'
    | 'q'
    | 'status'
    | 'reason'
    | 'tag'
    | 'tool'
    | 'judge'
    | 'grader'
    | 'flip'
    | 'labelling',
    string
  >
>

const current = (): PageRoute => Object.fromEntries(new URLSearchParams(location.hash.slice(1)))

function hashOf(route: PageRoute): string {
  return `#${new URLSearchParams(Object.entries(route).filter(([, value]) => value))}`.replaceAll('%2F', '/')
}

/** A link to the present view with some fields changed. */
export const linkWith = (change: PageRoute): string => hashOf({ ...current(), ...change })

/** A link to another view of the same run. */
export function linkTo(route: PageRoute): string {
  const { run, baseline } = current()
  return hashOf({ run, baseline, ...route })
}

/** The fields that filter the list of cases. They stay in the hash while another tab is on show. */
export const filtersOf = (route: PageRoute): PageRoute => pick(route, ['q', 'status', 'reason', 'tag', 'tool', 'judge'])

/** Follows a link at once, where `location.assign` would tell the page only later. */
export function goTo(link: string): void {
  history.pushState(null, '', link)
  dispatchEvent(new Event('hashchange'))
}

/** Follows a link without adding to the history, as for typing in the search box. */
export function replaceWith(link: string): void {
  history.replaceState(null, '', link)
  dispatchEvent(new Event('hashchange'))
}

/** The hash's fields, kept up to date. */
export function useRoute(): PageRoute {
  const [route, setRoute] = useState(current)
  useLayoutEffect(() => {
    const update = () => setRoute(current())
    addEventListener('hashchange', update)
    return () => removeEventListener('hashchange', update)
  }, [])
  return route
}

/** What every view is given: the run, and the place in it that the hash names. */
export type Viewing = { source: ReportData; route: PageRoute }
