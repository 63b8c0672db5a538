import colors from 'picocolors'
import type { Counts, RunResult } from '../../src/store/schema.js'
import { dollars, duration, firstFew, grouped, oneLine, percent, plural, printable } from '../../src/text/format.js'
import { unpricedText } from '../../src/text/unpriced.js'

const MOST_ROWS = 12
const MOST_UNPRICED = 3
const number = (count: number | null): string => (count === null ? 'unknown' : grouped(count))

/** `8 passed, 1 failed, 1 errored`, with skipped cases if there are any. */
export function countsLine({ passed, failed, errored, skipped }: Counts): string {
  const part = (count: number, word: string, paint: (text: string) => string): string =>
    count > 0 ? paint(`${number(count)} ${word}`) : `0 ${word}`
  const parts = [
    part(passed, 'passed', colors.green),
    part(failed, 'failed', colors.red),
    part(errored, 'errored', colors.red),
  ]
  return [...parts, ...(skipped > 0 ? [part(skipped, 'skipped', colors.yellow)] : [])].join(', ')
}

function rateLine({ pass_rate, interval, passed, failed, errored }: Counts): string {
  const range = interval ? ` (95% interval ${percent(interval.low)} to ${percent(interval.high)})` : ''
  return `${percent(pass_rate)} of ${plural(passed + failed + errored, 'case')}${range}`
}

/** What a run cost. `warn` marks the part that makes the figure too low. */
export function costLine(result: RunResult, warn: (text: string) => string = colors.yellow): string {
  const { cost_usd, judge_cost_usd, test_cost_usd, unpriced_calls, replayed_calls } = result
  return [
    dollars(cost_usd),
    judge_cost_usd === null ? [] : `judges ${dollars(judge_cost_usd)}`,
    typeof test_cost_usd === 'number' ? `the test's own calls ${dollars(test_cost_usd)}` : [],
    unpriced_calls > 0 ? warn(`${plural(unpriced_calls, 'call')} unpriced`) : [],
    replayed_calls > 0 ? `${plural(replayed_calls, 'call')} replayed` : [],
  ]
    .flat()
    .join(', ')
}

function unpricedRows({ unpriced_reasons: all = [] }: RunResult): string[] {
  const rows = all.slice(0, MOST_UNPRICED).map((one) => colors.yellow(unpricedText(one)))
  return all.length > MOST_UNPRICED ? [...rows, 'and others, which run_result.json lists'] : rows
}

/** As many rows as a summary has room for, and how many more there are. */
export function firstRows(rows: string[]): string[] {
  return firstFew(rows, MOST_ROWS)
}

function namedRates<Rate extends Counts>(
  rates: Record<string, Rate>,
  more: (rate: Rate) => string = () => '',
): string[] {
  const rows = worstFirst(rates)
  const width = rows.slice(0, MOST_ROWS).reduce((widest, [name]) => Math.max(widest, oneLine(name, 40).length), 0)
  return firstRows(
    rows.map(
      ([name, rate]) =>
        `${oneLine(name, 40).padEnd(width)}  ${percent(rate.pass_rate).padStart(6)}  ${countsLine(rate)}${more(rate)}`,
    ),
  )
}

/** Rows under right-aligned labels, in the columns of Vitest's own summary. Labels with no row are left out. */
export function labelled(sections: [label: string, rows: string | string[]][]): string {
  const lines = sections.flatMap(([label, rows]) =>
    [rows]
      .flat()
      .flatMap((row) => row.split('\n'))
      .map((row, at) => (at > 0 && row === '' ? '' : `${colors.dim((at === 0 ? label : '').padStart(11))}  ${row}`)),
  )
  return lines.join('\n')
}

/** The summary that ends a run. `dir` is the run's directory as it should be shown. */
export function runSummary(result: RunResult, dir: string): string {
  const { token_usage: used, latency_ms: latency, pass_k } = result
  const cached =
    used.cache_read || used.cache_create
      ? `, ${number(used.cache_read)} cache read, ${number(used.cache_create)} cache write`
      : ''
  const trials = pass_k.filter(({ k }) => k === 1 || k === pass_k.length)
  const state = [result.status === 'incomplete' ? colors.red('incomplete') : [], result.partial ? 'partial' : []]
    .flat()
    .join(', ')
  return labelled([
    ['Evals', countsLine(result.cases)],
    ['Pass rate', result.cases.pass_rate === null ? [] : rateLine(result.cases)],
    [
      'Trials',
      result.stopped_early?.reason.split(/(?<=\.) /) ??
        trials.map(
          ({ k, cases, pass_at_k, pass_hat_k }) =>
            `pass@${k} ${percent(pass_at_k)}, pass^${k} ${percent(pass_hat_k)} over ${plural(cases, 'case')}`,
        ),
    ],
    ['Flaky', firstRows(result.flaky.map((id) => oneLine(id)))],
    ['Tags', namedRates(result.tags)],
    ['Judges', namedRates(result.judges, ({ mean }) => (mean === null ? '' : `, mean ${mean.toFixed(2)}`))],
    [
      'Probes',
      result.probes.map(
        ({ grader, family, graded, flipped }) =>
          `${oneLine(`${grader}, ${family}`)}: ${flipped} of ${graded} flipped (${percent(flipped / graded)})`,
      ),
    ],
    [
      'Tokens',
      used.input === null && used.output === null
        ? []
        : `${number(used.input)} in, ${number(used.output)} out${cached}`,
    ],
    [
      'Cost',
      result.num_turns === null && result.cost_usd === null && result.judge_cost_usd === null ? [] : costLine(result),
    ],
    ['Unpriced', unpricedRows(result)],
    ['Latency', latency ? `median ${duration(latency.p50)}, 95th percentile ${duration(latency.p95)}` : []],
    ['Warning', result.warnings.map((warning) => colors.yellow(oneLine(warning, 400)))],
    [
      'Gate',
      result.gates.map(
        ({ gate, met, detail }) =>
          `${met ? colors.green('met') : colors.red('FAILED')}  ${oneLine(`${gate}: ${detail}`, 300)}`,
      ),
    ],
    ['Problem', firstRows(result.problems.map((problem) => colors.red(printable(problem))))],
    ['Run', `${printable(dir)}${state && ` (${state})`}`],
  ])
}

/** Tags or judges with their rates, the lowest first. */
export function worstFirst<Rate extends Counts>(rates: Record<string, Rate> = {}): [string, Rate][] {
  return Object.entries(rates).sort(([, a], [, b]) => (a.pass_rate ?? 2) - (b.pass_rate ?? 2))
}
