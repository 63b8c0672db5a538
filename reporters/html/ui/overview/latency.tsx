import type { JSX } from 'preact'
import { duration, percent, plural } from '../../../../src/text/format.js'
import type { Row } from '../../types.js'
import { count, dotted } from '../format.js'
import { Empty } from '../parts.js'

/** A round step that covers `span` in at most `steps` steps. */
function roundStep(span: number, steps: number): number {
  const least = Math.max(span / steps, 1)
  const power = 10 ** Math.floor(Math.log10(least))
  return ([1, 2, 5].find((factor) => factor * power >= least) ?? 10) * power
}

/** The one basis of a run's latency figures: each trial that ran live or, if none did, each that was replayed. */
export function latenciesOf(rows: readonly Row[]): { values: number[]; unit: 'case' | 'trial'; note: string } {
  const all = rows.flatMap((row) => row.latencies)
  const live = all.filter(([, replayed]) => !replayed)
  const replays = live.length > 0 ? 'replays are left out' : 'as first recorded'
  return {
    values: (live.length > 0 ? live : all).map(([ms]) => ms),
    unit: rows.some(({ test }) => test.trials.length > 1) ? 'trial' : 'case',
    note: dotted('Without retry sleep', live.length < all.length && replays),
  }
}

/** How long the cases or trials took, as a histogram. */
export function Latency({ values, unit }: { values: number[]; unit: string }): JSX.Element {
  if (values.length === 0)
    return <Empty title="Nothing was timed" text="No case made a model call, used a tool or ran a command." />
  const longest = values.reduce((most, value) => Math.max(most, value), 0)
  const step = roundStep(longest, values.length < 50 ? 16 : 40)
  const bins = Array.from({ length: Math.ceil((Math.floor(longest / step) + 1) / 4) * 4 }, () => 0)
  for (const value of values) bins[Math.floor(value / step)] = (bins[Math.floor(value / step)] ?? 0) + 1
  const tallest = 2 * roundStep(Math.max(...bins), 2)
  return (
    <div class="box chart">
      <span class="note">
        {plural(values.length, unit)} by latency; the slowest took {duration(longest)}
      </span>
      <div
        class="histogram"
        role="img"
        aria-label={`Latency of ${plural(values.length, unit)}, up to ${duration(longest)}`}
      >
        {[1, 0.5].map((share) => (
          <span key={share} class="grid" style={{ bottom: percent(share) }}>
            <span>{count(share * tallest)}</span>
          </span>
        ))}
        {bins.map((cases, at) => (
          <div key={at} title={`${duration(at * step)} to ${duration((at + 1) * step)}: ${plural(cases, unit)}`}>
            {cases > 0 && <i style={{ height: percent(cases / tallest) }} />}
          </div>
        ))}
      </div>
      <div class="axis">
        {[0, 0.5, 1].map((share) => (
          <span key={share}>{share === 0 ? '0' : duration(share * bins.length * step)}</span>
        ))}
      </div>
    </div>
  )
}
