import type { NoiseFloor } from '../store/noise.js'
import { byFamily, flipRate, type VerdictRow } from './verdict-table.js'

const range = (rates: number[]): number => (rates.length === 0 ? 0 : Math.max(...rates) - Math.min(...rates))

/**
 * The noise in one judge's repeated verdicts. Outputs that met an error are left out: an outage is not noise, and a
 * floor that held one would excuse a real shift.
 */
export function noiseOf(
  rows: readonly VerdictRow[],
  repeats: number,
): Pick<NoiseFloor, 'churn' | 'shift' | 'probe_shifts' | 'items' | 'repeats'> & {
  pass_rates: number[]
  errored: number
} {
  const clean = rows.filter((row) => !row.verdicts.includes('ERROR'))
  const items = clean.filter((row) => row.probe === null)
  const rates = (own: VerdictRow[]): number[] =>
    Array.from({ length: repeats }, (_, at) => flipRate(own, at) ?? []).flat()
  const disagreeing = items.reduce((pairs, { verdicts }) => {
    const passes = verdicts.filter((verdict) => verdict === 'PASS').length
    return pairs + passes * (repeats - passes)
  }, 0)
  return {
    churn: disagreeing / ((items.length * repeats * (repeats - 1)) / 2),
    shift: range(rates(items)),
    probe_shifts: byFamily(clean).map(([family, own]) => ({ family, shift: range(rates(own)) })),
    items: items.length,
    repeats,
    pass_rates: rates(items),
    errored: rows.length - clean.length,
  }
}
