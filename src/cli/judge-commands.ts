// What the commands that run judges share.
import colors from 'picocolors'
import { CONCURRENCY } from '../regrade/pool.js'
import type { VerdictTable } from '../regrade/verdict-table.js'
import { dollars, oneLine } from '../text/format.js'
import { numberFlag } from './command.js'

/** The `--concurrency` flag. */
export const concurrencyFlag = { value: 'n', help: `How many outputs to grade at once (default: ${CONCURRENCY})` }

/** The value of `--concurrency`. */
export const concurrencyOf = (given: string | undefined): number =>
  numberFlag('concurrency', given, { min: 1, max: 256, whole: true }) ?? CONCURRENCY

/** A difference of rates in points, such as `9.3`. */
export const points = (rate: number): string => (Math.abs(rate) * 100).toFixed(1)

/** The same with its sign, such as `+9.3`. */
export const signedPoints = (rate: number): string => `${rate < 0 && points(rate) !== '0.0' ? '-' : '+'}${points(rate)}`

/** The reason for the first `ERROR` in a table; undefined if there is none. */
export function firstError({ rows }: VerdictTable): string | undefined {
  const row = rows.find((one) => one.verdicts.includes('ERROR'))
  return row && oneLine(`${row.item_id}: ${row.evidence?.[row.verdicts.indexOf('ERROR')]}`, 400)
}

/** The last rows of a report on a table: an error, the cost and the warnings. */
export function closingRows(table: VerdictTable): [string, string | string[]][] {
  return [
    ['First error', firstError(table) ?? []],
    ['Cost', table.cost_usd === null ? [] : dollars(table.cost_usd)],
    ['Warning', table.warnings.slice(0, 10).map((warning) => colors.yellow(oneLine(warning, 400)))],
  ]
}

/** Ends the process once the result is printed, should a judge that timed out still hold it open. */
export function exitWhenPrinted(): void {
  setTimeout(() => process.stdout.write('', () => process.exit()), 500).unref()
}
