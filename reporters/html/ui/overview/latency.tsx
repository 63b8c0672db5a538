import type { JSX } from 'preact'
import { duration, percent, plural } from '../../../../src/text/format.js'
import { count } from '../format.js'
import { Empty } from '../parts.js'

/** A round step that covers `span` in at most `steps` steps. */
function roundStep(span: number, steps: number): number {
  const least = Math.max(span / steps, 1)
  const power = 10 ** Math.floor(Math.log10(least))
  return ([1, 2, 5].find((factor) => factor * power >= least) ?? 10) * power
}

/** How long the cases took, as a histogram. */
export function Latency({ values }: { values: number[] }): JSX.Element {
  if (values.length === 0)
    return <Empty title="Nothing was timed" text="No case made a model call, used a tool or ran a command." />
  const longest = values.reduce((most, value) => Math.max(most, value), 0)
  const step = roundStep(longest, values.length < 50 ? 16 : 40)
  const bins = Array.from({ length: Math.ceil((Math.floor(longest / step) + 1) / 4) * 4 }, () => 0)
  for (const value of values) bins[Math.floor(value / step)] = (bins[Math.floor(value / step)] ?? 0) + 1
  const tallest = 2 * roundStep(Math.max(...bins), 2)
  return (
    <div class="box chart">
      <span class="note">Cases by latency; the slowest took {duration(longest)}</span>
      <div
        class="histogram"
        role="img"
        aria-label={`Latency of ${plural(values.length, 'case')}, up to ${duration(longest)}`}
      >
        {[1, 0.5].map((share) => (
          <span key={share} class="grid" style={{ bottom: percent(share) }}>
            <span>{count(share * tallest)}</span>
          </span>
        ))}
        {bins.map((cases, at) => (
          <div key={at} title={`${duration(at * step)} to ${duration((at + 1) * step)}: ${plural(cases, 'case')}`}>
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
