import type { JSX } from 'preact'
import { useState } from 'preact/hooks'
import type { TrendPoint } from '../../../../src/analysis/trend/types.js'
import { dollars, oneLine, percent } from '../../../../src/text/format.js'
import { dotted, sentence, when } from '../format.js'
import { Empty } from '../parts.js'

/** The pass rate of recent runs within its interval, with a numbered mark wherever a setting changed. */
export function Trend({ points }: { points: TrendPoint[] }): JSX.Element {
  const [pointed, setPointed] = useState<number>()
  const scored = points.filter((point) => point.cases.interval)
  const shown = scored[pointed ?? -1] ?? scored.at(-1)
  if (!shown || scored.length < 2) {
    return <Empty title="No trend yet" text="It appears from the second complete, unfiltered run in the same folder." />
  }
  const floor = Math.min(0.8, Math.floor(Math.min(...scored.map((point) => point.cases.interval?.low ?? 0)) * 5) / 5)
  const x = (at: number): number => 2 + (96 * at) / (scored.length - 1)
  const y = (rate: number | null | undefined): number => (100 * (1 - (rate ?? 0))) / (1 - floor)
  const line = (rateOf: (point: TrendPoint) => number | null | undefined) =>
    scored.map((point, at) => `${x(at)},${y(rateOf(point))}`)
  const band = [...line((point) => point.cases.interval?.high), ...line((point) => point.cases.interval?.low).reverse()]
  const marked = scored.filter((point) => point.marks.length > 0)
  const summary = ({ run_id, cases, cost_usd }: TrendPoint): string =>
    dotted(run_id, percent(cases.pass_rate), cost_usd !== null && dollars(cost_usd))
  return (
    <div class="box chart">
      <span class="note">{summary(shown)}</span>
      <div class="trend">
        {[1, (1 + floor) / 2, floor].map((rate) => (
          <span key={rate} class="grid" style={{ top: `${y(rate)}%` }}>
            <span>{Math.round(rate * 100)}%</span>
          </span>
        ))}
        <svg viewBox="0 0 100 100" preserveAspectRatio="none" aria-hidden="true">
          <polygon points={band.join(' ')} />
          <polyline points={line((point) => point.cases.pass_rate).join(' ')} />
        </svg>
        {scored.map((point, at) => (
          <button
            type="button"
            key={point.run_id}
            class={point.marks.length > 0 ? 'marked' : undefined}
            style={{ left: `${x(at)}%` }}
            aria-label={summary(point)}
            aria-current={point === shown}
            onPointerEnter={() => setPointed(at)}
            onFocus={() => setPointed(at)}
          >
            <b style={{ top: `${y(point.cases.pass_rate)}%` }} />
            {point.marks.length > 0 && <span class="badge">{marked.indexOf(point) + 1}</span>}
          </button>
        ))}
      </div>
      <div class="axis">
        <span>{when(scored[0]?.started_at ?? '')}</span>
        <span>{when(scored.at(-1)?.started_at ?? '')}</span>
      </div>
      {marked.length > 0 && (
        <ol class="annotations">
          {marked.map(({ run_id, marks }, at) => (
            <li key={run_id}>
              <span class="badge">{at + 1}</span>
              <div>
                {marks.map(({ kind, detail }) => (
                  <p key={kind + detail}>
                    {sentence(kind)} <span class="note">{oneLine(detail, 240)}</span>
                  </p>
                ))}
              </div>
            </li>
          ))}
        </ol>
      )}
    </div>
  )
}
