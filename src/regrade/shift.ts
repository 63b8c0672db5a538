// How far a change of judge moves the verdicts on the same outputs.
import type { Verdict } from '../record/schema.js'
import { mcnemarExact } from '../stats/mcnemar.js'
import type { NoiseFloor } from '../store/noise.js'
import type { Counts } from '../store/schema.js'
import { countVerdicts } from '../store/verdicts.js'
import { byFamily, flipRate, type VerdictRow } from './verdict-table.js'

/** One rate under both judges. Rates are from 0 to 1, and so are `shift` and `noise_floor`. */
export interface RateShift {
  from: number | null
  to: number | null
  shift: number | null
  noise_floor: number | null
  /** Whether it moved by more than both the limit and the noise floor. */
  exceeded: boolean
}

/** Two judges on one set of outputs. */
export interface Shift {
  items: number
  from: Counts
  to: Counts
  pass_rate: RateShift
  /** An error counts as a fail here, as it does in the pass rate. */
  fail_to_pass: number
  pass_to_fail: number
  /** Exact McNemar. */
  p_value: number
  probes: {
    items: number
    from: number | null
    to: number | null
    families: (RateShift & { family: string; items: number })[]
  }
  /** Whether errors hide so much that the judges were not compared. No rationale makes up for that. */
  inconclusive: boolean
}

const EPSILON = 1e-9

/** Compares the first verdict of each row with the second. `limit` is the shift that is allowed, from 0 to 1. */
export function shiftOf(rows: readonly VerdictRow[], limit: number, floors: readonly NoiseFloor[]): Shift {
  const [items, probes] = [rows.filter((row) => row.probe === null), rows.filter((row) => row.probe !== null)]
  const rate = (from: number | null, to: number | null, noise: number[]): RateShift => {
    const shift = from === null || to === null ? null : to - from
    const exceeded = Math.abs(shift ?? 0) > Math.max(limit, ...noise) + EPSILON
    return { from, to, shift, noise_floor: noise.length > 0 ? Math.max(...noise) : null, exceeded }
  }
  const counts = (at: number): Counts => countVerdicts(items.map((row) => row.verdicts[at] as Verdict))
  const passedOnly = (at: number): number =>
    items.filter(({ verdicts }) => verdicts[at] === 'PASS' && verdicts[1 - at] !== 'PASS').length
  const families = byFamily(probes).map(([family, own]) => {
    const noise = floors.map((floor) => floor.probe_shifts.find((one) => one.family === family)?.shift ?? floor.shift)
    return { family, items: own.length, ...rate(flipRate(own, 0), flipRate(own, 1), noise) }
  })
  const [from, to] = [counts(0), counts(1)]
  const unseen = items.filter((row) => row.verdicts.every((verdict) => verdict === 'ERROR')).length
  return {
    items: items.length,
    from,
    to,
    pass_rate: rate(
      from.pass_rate,
      to.pass_rate,
      floors.map((floor) => floor.shift),
    ),
    fail_to_pass: passedOnly(1),
    pass_to_fail: passedOnly(0),
    p_value: mcnemarExact(passedOnly(0), passedOnly(1)),
    probes: { items: probes.length, from: flipRate(probes, 0), to: flipRate(probes, 1), families },
    inconclusive: unseen > limit * items.length + EPSILON || Math.max(from.errored, to.errored) === items.length,
  }
}
