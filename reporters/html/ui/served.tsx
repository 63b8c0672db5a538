// The page under `runrecord view`: any run, against any other, kept up to date.
import type { JSX } from 'preact'
import { useEffect, useState } from 'preact/hooks'
import { dollars, oneLine, percent, plural } from '../../../src/text/format.js'
import type { RunEntry } from '../types.js'
import { servedRuns, servedSource } from './data/served.js'
import { useLoad } from './data/use-load.js'
import { count, dotted, known, when } from './format.js'
import { RateBar } from './overview/rates.js'
import { Empty, Notice, Notices, Pending, Section, Table, Toasts, useFirst } from './parts.js'
import { linkTo, linkWith, useRoute } from './route.js'
import { RunPage } from './run-page.js'
import { Scroller } from './scroller.js'
import { isPartial, useShownRuns } from './shown-runs.js'
import { TopBar } from './top-bar.js'

const REFRESH_MS = 1000

type ServedRuns = Partial<Awaited<ReturnType<typeof servedRuns>>> & { error?: string }

function useRuns(): ServedRuns {
  const [listing, setListing] = useState<ServedRuns>({})
  useEffect(() => {
    const refresh = async (): Promise<void> => {
      const fresh = await servedRuns().catch((error: Error) => ({ error: error.message }))
      setListing((old) => {
        const next = { ...old, error: undefined, ...fresh }
        return JSON.stringify(next) === JSON.stringify(old) ? old : next
      })
    }
    const keepFresh = async (): Promise<void> => {
      if (!document.hidden) await refresh()
      setTimeout(keepFresh, REFRESH_MS)
    }
    refresh().then(() => setTimeout(keepFresh, REFRESH_MS))
  }, [])
  return listing
}

const stateOf = (run: RunEntry): string =>
  dotted(
    run.status !== 'complete' && run.status,
    isPartial(run) && 'partial',
    run.config.kind !== 'run' && run.config.kind,
  )

function Picker({
  label,
  none,
  runs,
  value,
  choose,
}: {
  label: string
  none: string
  runs: RunEntry[]
  value: string
  choose: (key?: string) => void
}): JSX.Element {
  return (
    <select aria-label={label} value={value} onChange={(event) => choose(event.currentTarget.value || undefined)}>
      <option value="">{none}</option>
      {runs.map((run) => (
        <option key={run.key} value={run.key}>
          {dotted(run.key, run.result && percent(run.result.cases.pass_rate), stateOf(run))}
        </option>
      ))}
    </select>
  )
}

function RunList({ runs, notices, shown }: { runs: RunEntry[]; notices: string[]; shown?: string }): JSX.Element {
  const [first, more] = useFirst(runs, 100)
  return (
    <>
      <Notices texts={notices} />
      <Section title="Runs" note={`${plural(runs.length, 'run')}, newest first`}>
        <Table head={['Run', 'Started', 'Commit', 'Model', '#Pass rate', '95% interval', '#Cases', '#Cost', '']}>
          {first.map(({ key, config, result }, at) => (
            <tr key={key} aria-current={key === shown || undefined}>
              <td class="tight">
                <a class="mono" href={linkTo({ run: key, baseline: undefined })}>
                  {key}
                </a>{' '}
                {stateOf(runs[at] as RunEntry) && <span class="chip">{stateOf(runs[at] as RunEntry)}</span>}
              </td>
              <td class="tight">{when(config.started_at)}</td>
              <td class="mono">{config.git?.sha?.slice(0, 7) ?? '–'}</td>
              <td class="tight">{oneLine(result?.model ?? '–', 40)}</td>
              <td class="number">{known(result?.cases.pass_rate ?? null, percent)}</td>
              <td>{result && <RateBar counts={result.cases} />}</td>
              <td class="number">
                {count(
                  result && result.cases.passed + result.cases.failed + result.cases.errored + result.cases.skipped,
                )}
              </td>
              <td class="number">{known(result?.cost_usd ?? null, dollars)}</td>
              <td class="number">
                {key === shown ? (
                  <span class="note">On show</span>
                ) : (
                  <a href={linkTo({ view: 'compare', run: shown, baseline: key })}>Compare</a>
                )}
              </td>
            </tr>
          ))}
        </Table>
        {more}
      </Section>
    </>
  )
}

/** Shows the run that the hash names, or else follows the newest finished one. */
export function Served(): JSX.Element {
  const route = useRoute()
  const { runs = [], notices = [], ...listing } = useRuns()
  const { run, baseline, newest, previous, following, pin, linkToRun } = useShownRuns(runs, route)
  const source = useLoad(async () => run && servedSource(run.key, baseline), `${run?.key} ${baseline}`, run?.revision)
  const runList = <RunList runs={runs} notices={notices} shown={run?.key} />
  const runPicker = (
    <Picker
      label="Run"
      none={dotted('Latest', newest?.key)}
      runs={runs}
      value={following ? '' : (route.run ?? '')}
      choose={(key) => {
        pin()
        location.assign(linkToRun(key))
      }}
    />
  )
  if (run && source.value) {
    const others = runs.filter((one) => one !== run)
    const baselinePicker = others.length > 0 && (
      <Picker
        label="Baseline"
        none={previous ? `Previous · ${previous}` : 'Choose a run'}
        runs={others}
        value={baseline === previous ? '' : (baseline ?? '')}
        choose={(key) => location.assign(linkWith({ baseline: key, flip: undefined }))}
      />
    )
    const served = {
      runList,
      runPicker,
      baselinePicker,
      pin,
      reviewRevision: run.review_revision,
      error: listing.error,
    }
    return <RunPage key={run.key} source={source.value} route={route} served={served} />
  }
  const isListed = Object.keys(listing).length > 0
  return (
    <>
      <TopBar tabs={[]}>{runs.length > 0 && runPicker}</TopBar>
      <Scroller as="main">
        {run || !isListed ? (
          <Pending of={source} />
        ) : runs.length > 0 ? (
          <Notice text={`There is no run ${route.run}. It may have been pruned.`} />
        ) : (
          <Empty title="No runs yet" text="Run `vitest --project evals`, and it will appear here." />
        )}
        {(!run || source.error) && runs.length + notices.length > 0 && runList}
      </Scroller>
      <Toasts texts={[listing.error]} />
    </>
  )
}
