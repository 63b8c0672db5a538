import colors from 'picocolors'
import type { TrendPoint } from '../../src/analysis/trend/types.js'
import { dollars, oneLine, percent } from '../../src/text/format.js'
import { table } from './table.js'

const BARS = '▁▂▃▄▅▆▇█'
const MOST_BARS = 100

function sparkline(points: readonly TrendPoint[]): string[] {
  const rates = points.flatMap(({ cases }) => cases.pass_rate ?? []).slice(-MOST_BARS)
  if (rates.length < 2) return []
  const [low, high] = [Math.min(...rates), Math.max(...rates)]
  const bars = rates.map((rate) => BARS[high === low ? 3 : Math.round(((rate - low) / (high - low)) * 7)])
  return [`${colors.dim('Pass rate')}  ${bars.join('')}  between ${percent(low)} and ${percent(high)}`, '']
}

function series(points: readonly TrendPoint[]): string {
  const header = ['run', 'started (UTC)', 'pass rate', 'scored', 'errored', 'skipped', 'cost', 'length', 'rubric words']
  const rows = points.map(({ run_id, started_at, cases, cost_usd, output_length, rubric_vocabulary }) => [
    oneLine(run_id),
    oneLine(started_at.slice(0, 16).replace('T', ' ')),
    percent(cases.pass_rate),
    ...[cases.passed + cases.failed, cases.errored, cases.skipped].map(String),
    dollars(cost_usd),
    output_length === null ? 'n/a' : output_length.toFixed(0),
    percent(rubric_vocabulary),
  ])
  const [head = '', ...lines] = table(header, rows).split('\n')
  const marked = points.flatMap(({ marks }, at) => [
    lines[at],
    ...marks.map(({ kind, detail }) => colors.yellow(`  ↳ ${kind}: ${oneLine(detail, 300)}`)),
  ])
  return [...sparkline(points), head, ...marked].join('\n')
}

/** A table for each eval name, oldest run first, with what changed under each run. */
export function trendText(points: readonly TrendPoint[]): string {
  return [...new Set(points.map((point) => point.name))]
    .map((name) => {
      const title = name === null ? '' : `${colors.bold(oneLine(name))}\n`
      return title + series(points.filter((point) => point.name === name))
    })
    .join('\n\n')
}
