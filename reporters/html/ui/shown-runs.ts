// Which run and baseline `runrecord view` shows. Both are always written into the hash, so that a copied link and the
// history mean the same runs later. Following the newest run is the state of this tab alone.
import { useLayoutEffect, useState } from 'preact/hooks'
import { isSameSuite } from '../../../src/store/same-suite.js'
import type { RunEntry } from '../types.js'
import { goTo, linkWith, type PageRoute, replaceWith } from './route.js'

/** The runs on show. `previous` is the baseline unless another is chosen. */
export interface ShownRuns {
  run?: RunEntry
  baseline?: string
  newest?: RunEntry
  previous?: string
  following: boolean
  /** Stays on this run when a newer one appears. */
  pin(): void
  /** A link to the present view of another run, or without a key of the newest. */
  linkToRun(key?: string): string
}

/** Whether a run has only some of its suite's cases. */
export const isPartial = ({ config, result }: RunEntry): boolean => config.partial || result?.partial === true

function previousOf(runs: RunEntry[], run: RunEntry): string | undefined {
  return runs
    .slice(runs.indexOf(run) + 1)
    .find((one) => one.status === 'complete' && !isPartial(one) && isSameSuite(one.config, run.config))?.key
}

/** The runs that the hash names. If it names none, this follows the newest finished run. */
export function useShownRuns(runs: RunEntry[], route: PageRoute): ShownRuns {
  const [followed, setFollowed] = useState<string>()
  const newest = runs.find((one) => one.status !== 'running') ?? runs[0]
  const run = route.run ? runs.find((one) => one.key === route.run) : newest
  const previous = run && previousOf(runs, run)
  const baseline = route.baseline ?? previous
  const following = !route.run || route.run === followed
  const linkToRun = (key?: string): string => {
    const isChosen = baseline !== previous && baseline !== (key ?? newest?.key)
    return linkWith({ run: key, baseline: isChosen ? baseline : undefined, flip: undefined, attempt: undefined })
  }
  useLayoutEffect(() => {
    setFollowed(following ? newest?.key : undefined)
    if (following && newest && run !== newest) goTo(linkToRun(newest.key))
    else if (run && (route.run !== run.key || route.baseline !== baseline))
      replaceWith(linkWith({ run: run.key, baseline }))
  }, [route, newest?.key, run?.key, baseline])
  return { run, baseline, newest, previous, following, pin: () => setFollowed(undefined), linkToRun }
}
