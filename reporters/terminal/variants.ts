import colors from 'picocolors'
import { points, pValue } from '../../src/analysis/diff/wording.js'
import type { Interval } from '../../src/stats/wilson.js'
import type { Counts } from '../../src/store/schema.js'
import { dollars, duration, oneLine, percent } from '../../src/text/format.js'
import { placeOf } from '../../src/text/read-file.js'
import { firstRows, labelled } from './summary.js'
import { table } from './table.js'

/** A mean change over the cases that both runs have, with its 95% interval. */
export interface PairedChange {
  change: number
  interval: Interval
  p: number
  /** `p` corrected for the number of versions, by Holm's method. */
  p_adjusted?: number
}

/** How the suite did with one version. */
export interface Variant {
  version: string
  /** The run's directory. */
  run: string
  cases: Counts
  /** The agent's, as first recorded if it was replayed. */
  cost_usd_per_case: number | null
  latency_ms_per_case: number | null
  /** What this run cost now, judges included. */
  spent_usd: number | null
  served_models: string[]
  /** Cases in which a recording answered a call of the agent's. */
  replayed_cases: number
  /** False if the run is not the version that its name says. It then has no paired tests. */
  comparable: boolean
  problems: string[]
  warnings: string[]
  against_baseline: {
    paired_cases: number
    fixed: string[]
    broken: string[]
    pass_rate: PairedChange | null
    cost_usd: PairedChange | null
    latency_ms: PairedChange | null
  } | null
}

const signed = (paired: PairedChange | null | undefined, show: (size: number) => string): string =>
  paired
    ? `${paired.change < 0 ? '-' : '+'}${show(Math.abs(paired.change))}, ${pValue(paired.p_adjusted ?? paired.p)}`
    : ''

/** The table of `runrecord compare`. */
export function variantsText(variants: readonly Variant[], page: string): string {
  const rows = variants.map(
    ({ version, comparable, cases, cost_usd_per_case, latency_ms_per_case, against_baseline: change }) => {
      const rate = change?.pass_rate
      return [
        oneLine(version, 80),
        percent(cases.pass_rate),
        [cases.passed, cases.failed, cases.errored, cases.skipped].join('/'),
        rate
          ? `${points(rate.change)} (${points(rate.interval.low)} to ${points(rate.interval.high)}), ${pValue(rate.p_adjusted ?? rate.p)}`
          : comparable
            ? ''
            : 'not comparable',
        dollars(cost_usd_per_case),
        signed(change?.cost_usd, dollars),
        duration(latency_ms_per_case),
        signed(change?.latency_ms, duration),
      ]
    },
  )
  const header = [
    'version',
    'pass rate',
    'pass/fail/error/skip',
    'points (95% interval)',
    'cost a case',
    'change',
    'latency',
    'change',
  ]
  const each = (rowsOf: (variant: Variant) => string[]): string[] =>
    firstRows(variants.flatMap((one) => rowsOf(one).map((row) => `${oneLine(one.version, 80)}: ${oneLine(row, 400)}`)))
  const notes = labelled([
    [
      'Tests',
      variants.length > 2 ? 'Each p is against the first version, and corrected for the number of versions.' : [],
    ],
    ['Fixed', each((one) => one.against_baseline?.fixed ?? [])],
    ['Broken', each((one) => one.against_baseline?.broken ?? [])],
    ['Problem', each((one) => one.problems).map((row) => colors.red(row))],
    ['Warning', each((one) => one.warnings).map((row) => colors.yellow(row))],
    ['Runs', each((one) => [placeOf(one.run)])],
    ['Page', placeOf(page)],
  ])
  return `${table(header, rows)}\n\n${notes}`
}
