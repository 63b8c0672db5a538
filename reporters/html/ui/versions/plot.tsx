import type { JSX } from 'preact'
import { dollars, oneLine, percent } from '../../../../src/text/format.js'
import type { Variant } from '../../../terminal/variants.js'
import { Empty } from '../parts.js'

/** Each version's pass rate, within its interval, over its cost. */
export function CostPlot({ variants }: { variants: Variant[] }): JSX.Element {
  const placed = variants.flatMap(
    ({ version, comparable, cost_usd_per_case: cost, cases: { pass_rate, interval } }, at) =>
      comparable && cost !== null && pass_rate !== null && interval ? { version, at, cost, pass_rate, interval } : [],
  )
  if (placed.length === 0)
    return (
      <Empty
        title="Nothing to plot"
        text="No version that can be compared has a known cost. The `prices` option gives a model its price."
      />
    )
  const absent = variants.filter((_, at) => !placed.some((one) => one.at === at)).map((one) => oneLine(one.version))
  const most = 1.1 * Math.max(...placed.map(({ cost }) => cost)) || 1
  const top = (rate: number): string => `${100 * (1 - rate)}%`
  return (
    <div class="box chart">
      <div class="cost-plot">
        {[1, 0.75, 0.5, 0.25, 0].map((rate) => (
          <span key={rate} class="grid" style={{ top: top(rate) }}>
            <span>{rate * 100}%</span>
          </span>
        ))}
        {placed.map(({ version, at, cost, pass_rate, interval: { low, high } }) => {
          const left = `${(100 * cost) / most}%`
          const label = `${oneLine(version)}: ${percent(pass_rate)} at ${dollars(cost)} a case`
          return [
            <i key={`range ${at}`} style={{ left, top: top(high), height: `${100 * (high - low)}%` }} />,
            <span
              key={at}
              class="badge"
              role="img"
              title={label}
              aria-label={label}
              style={{ left, top: top(pass_rate) }}
            >
              {at + 1}
            </span>,
          ]
        })}
      </div>
      <div class="axis">
        <span>$0</span>
        <span>{dollars(most / 2)}</span>
        <span>{dollars(most)}</span>
      </div>
      <ul class="legend-of-versions">
        {placed.map(({ version, at }) => (
          <li key={at}>
            <span class="badge">{at + 1}</span>
            {oneLine(version)}
          </li>
        ))}
      </ul>
      {absent.length > 0 && <p class="note">Left out, for an unknown cost or a problem: {absent.join('; ')}</p>}
    </div>
  )
}
