import { didYouMean } from '../errors/user-error.js'
import { sumKnown } from '../record/metrics.js'
import type { Verdict } from '../record/schema.js'
import type { Counts, GateResult, RunResult } from '../store/schema.js'
import { reaches } from '../store/verdicts.js'
import { dollars, percent, plural } from '../text/format.js'

/** Limits on a set of cases. Rates run from 0 to 1. */
export interface RateGate {
  minPassRate?: number
  maxErrorRate?: number
}

/** What a run must meet to exit 0. */
export interface Gate extends RateGate {
  /** The share of cases that may be skipped, of the run and of each gated tag; half by default. */
  maxSkipRate?: number
  /** For the agent and the judges together. A call of unknown price fails it. */
  maxCostUsd?: number
  /** Limits on the cases with a tag. A bare number is a `minPassRate`. */
  tags?: Record<string, number | RateGate>
  judges?: Record<string, { minMean?: number; minPassRate?: number }>
  /** A run (an id, a path or `latest`) that this one must not be significantly worse than. */
  baseline?: string
}

type GatedTotals = Pick<
  RunResult,
  'cases' | 'tags' | 'judges' | 'cost_usd' | 'judge_cost_usd' | 'test_cost_usd' | 'unpriced_calls' | 'stopped_early'
>

const rateGate = (limits: number | RateGate): RateGate =>
  typeof limits === 'number' ? { minPassRate: limits } : limits

function checkRates(
  prefix: string,
  { minPassRate, maxErrorRate }: RateGate,
  { passed, failed, errored }: Counts,
): GateResult[] {
  const total = passed + failed + errored
  const check = (name: string, count: number, met: boolean, limit: string): GateResult => ({
    gate: prefix + name,
    met: total > 0 && met,
    detail: total === 0 ? 'no case was scored' : `${percent(count / total)} (${count} of ${total}), ${limit}`,
  })
  return [
    minPassRate === undefined
      ? []
      : check('minPassRate', passed, reaches(passed, total, minPassRate), `needs at least ${percent(minPassRate)}`),
    maxErrorRate === undefined
      ? []
      : check(
          'maxErrorRate',
          errored,
          reaches(total - errored, total, 1 - maxErrorRate),
          `allows at most ${percent(maxErrorRate)}`,
        ),
  ].flat()
}

const DEFAULT_MAX_SKIP_RATE = 0.5

/** A rate over a few cases says nothing of the many that were skipped. Unless it was set, it shows only if it fails. */
function checkSkips(
  prefix: string,
  limit: number | undefined,
  { passed, failed, errored, skipped }: Counts,
): GateResult[] {
  const [total, most] = [passed + failed + errored + skipped, limit ?? DEFAULT_MAX_SKIP_RATE]
  const met = reaches(total - skipped, total, 1 - most)
  const detail = `${skipped} of ${plural(total, 'case')} skipped, allows at most ${percent(most)}`
  return met && limit === undefined ? [] : [{ gate: `${prefix}maxSkipRate`, met, detail }]
}

function checkCost(limit: number, totals: GatedTotals, casesWithGaps: number): GateResult {
  const cost = sumKnown([totals.cost_usd, totals.judge_cost_usd, totals.test_cost_usd ?? null])
  const unpriced =
    totals.unpriced_calls > 0 ? `, but ${plural(totals.unpriced_calls, 'call')} unpriced (set the prices option)` : ''
  const unseen = casesWithGaps > 0 ? `, but a gap in ${plural(casesWithGaps, 'case')} may hide more` : ''
  const met = cost !== null && cost <= limit && unpriced === '' && unseen === ''
  return { gate: 'maxCostUsd', met, detail: `${dollars(cost)}${unpriced}${unseen}, allows at most ${dollars(limit)}` }
}

/** Runs `check` on each named entry of `found`. A name that the run does not have fails, since nothing was shown. */
function checkNamed<Limits, Found>(
  kind: 'tags' | 'judges',
  limits: Record<string, Limits> | undefined,
  found: Record<string, Found>,
  check: (prefix: string, limits: Limits, found: Found, name: string) => GateResult[],
): GateResult[] {
  return Object.entries(limits ?? {}).flatMap(([name, own]) =>
    Object.hasOwn(found, name)
      ? check(`${kind}.${name}.`, own, found[name] as Found, name)
      : {
          gate: `${kind}.${name}`,
          met: false,
          detail: `no case has this ${kind.slice(0, -1)}.${didYouMean(name, Object.keys(found))}`,
        },
  )
}

/** The outcome of each gate but `baseline`, which needs another run. */
export function checkGates(gate: Gate, totals: GatedTotals, casesWithGaps = 0): GateResult[] {
  return [
    ...checkRates('', gate, totals.cases),
    ...checkSkips('', gate.maxSkipRate, totals.cases),
    ...(gate.maxCostUsd === undefined ? [] : [checkCost(gate.maxCostUsd, totals, casesWithGaps)]),
    ...checkNamed('tags', gate.tags, totals.tags, (prefix, limits, counts) => [
      ...checkRates(prefix, rateGate(limits), counts),
      ...checkSkips(prefix, gate.maxSkipRate, counts).filter(({ met }) => !met),
    ]),
    ...checkNamed('judges', gate.judges, totals.judges, (prefix, { minMean, minPassRate }, counts, name) => {
      if (totals.stopped_early?.judges.includes(name)) {
        const detail = 'some of its cases stopped early, before this gate was set. Run them again'
        return [{ gate: `judges.${name}`, met: false, detail }]
      }
      const rates = checkRates(prefix, { minPassRate }, counts)
      if (minMean === undefined) return rates
      // The mean leaves out errors, so after an outage it would speak for a few cases only.
      const tooFew = counts.errored > counts.passed + counts.failed
      const errors = `${counts.errored} errored${tooFew ? ', which is most of its cases' : ''}`
      const detail = `${counts.mean?.toFixed(3) ?? 'no score'} (${errors}), needs at least ${minMean}`
      const met = counts.mean !== null && counts.mean >= minMean - 1e-9 && !tooFew
      return [...rates, { gate: `${prefix}minMean`, met, detail }]
    }),
  ]
}

/** What the gates ask of a case. */
interface GatedCase {
  id: string
  verdict: Verdict
  tags: string[]
  failedJudges: string[]
}

/** Whether some gate counts this case's failure, and so can forgive it. A limit on cost alone forgives nothing. */
function isCovered(gate: Gate, one: GatedCase): boolean {
  const counts = ({ minPassRate, maxErrorRate }: RateGate): boolean =>
    minPassRate !== undefined || (maxErrorRate !== undefined && one.verdict === 'ERROR')
  return (
    counts(gate) ||
    Object.entries(gate.tags ?? {}).some(([tag, limits]) => one.tags.includes(tag) && counts(rateGate(limits))) ||
    (one.verdict === 'FAIL' &&
      one.failedJudges.length > 0 &&
      one.failedJudges.every((name) => Object.values(gate.judges?.[name] ?? {}).some((limit) => limit !== undefined)))
  )
}

/**
 * The exit code of a run, and the gates that decided it. `problems` are never forgiven. The baseline gate counts the
 * `compared` cases.
 */
export function decide(
  gate: Gate | undefined,
  gates: GateResult[],
  cases: readonly GatedCase[],
  problems: readonly string[],
  compared: ReadonlySet<string> = new Set(),
): { exit_code: number; gates: GateResult[] } {
  const unforgiven = cases.filter(
    (one) =>
      (one.verdict === 'FAIL' || one.verdict === 'ERROR') && !compared.has(one.id) && !(gate && isCovered(gate, one)),
  )
  const isNew = gate?.baseline === undefined ? '' : ', no baseline has them'
  const detail = `${plural(unforgiven.length, 'case')} did not pass${isNew}, and no gate sets a rate for them`
  const all = gate && unforgiven.length > 0 ? [...gates, { gate: 'other cases', met: false, detail }] : gates
  return { exit_code: Number(problems.length + unforgiven.length > 0 || all.some((one) => !one.met)), gates: all }
}
