import type { JSX } from 'preact'
import type { Counts } from '../../../../src/store/schema.js'
import { oneLine, percent } from '../../../../src/text/format.js'
import { count, known } from '../format.js'
import { Table, useFirst } from '../parts.js'

/** A pass rate as a dot on a line from 0 to 100%, within its interval. */
export function RateBar({ counts: { pass_rate, interval } }: { counts: Counts }): JSX.Element | null {
  if (pass_rate === null || !interval) return null
  const label = `${percent(interval.low)} to ${percent(interval.high)}`
  return (
    <span class="rate-bar" role="img" aria-label={label} title={label}>
      <i style={{ left: percent(interval.low), right: percent(1 - interval.high) }} />
      <b style={{ left: percent(pass_rate) }} />
    </span>
  )
}

/** One line of a table of rates. */
export interface Rate {
  name: string
  link: string
  advisory: boolean
  counts: Counts
  mean?: number | null
}

/** Pass rates by tag or judge, worst first. */
export function Rates({ of, rates }: { of: 'Tag' | 'Judge'; rates: Rate[] }): JSX.Element {
  const [shown, more] = useFirst(
    rates.toSorted((a, b) => (a.counts.pass_rate ?? 2) - (b.counts.pass_rate ?? 2)),
    10,
  )
  return (
    <>
      <Table
        head={[
          of,
          '#Pass rate',
          '95% interval',
          '#Passed',
          '#Failed',
          '#Errored',
          '#Skipped',
          of === 'Judge' ? '#Mean score' : '',
        ]}
      >
        {shown.map(({ name, link, advisory, counts, mean }) => (
          <tr key={name}>
            <td class="name">
              <a href={link}>{oneLine(name, 80)}</a>
              {advisory && <span class="chip">advice</span>}
            </td>
            <td class="number strong">{known(counts.pass_rate, percent)}</td>
            <td>
              <RateBar counts={counts} />
            </td>
            {[counts.passed, counts.failed, counts.errored, counts.skipped].map((number, at) => (
              <td key={at} class={number === 0 ? 'number note' : 'number'}>
                {count(number)}
              </td>
            ))}
            <td class="number last">{mean !== undefined && known(mean, (score) => score.toFixed(2))}</td>
          </tr>
        ))}
      </Table>
      {more}
    </>
  )
}
