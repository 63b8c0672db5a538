import colors from 'picocolors'
import { pValue } from '../../src/analysis/diff/wording.js'
import type { Interval } from '../../src/stats/wilson.js'
import { dollars, oneLine, plural, printable } from '../../src/text/format.js'
import { placeOf } from '../../src/text/read-file.js'
import { labelled } from './summary.js'

/** The winner against the baseline, on the same cases. */
export interface Gain {
  cases: number
  baseline: number
  best: number
  gain: number
  interval: Interval
  p: number
}

/** What `runrecord optimize` found. */
export interface OptimizeResult {
  id: string
  dir: string
  /** Only `gain` and `unvalidated` are recommended. */
  outcome: 'gain' | 'unvalidated' | 'no_gain' | 'worse' | 'unconfirmed'
  reason: string
  recommended: boolean
  stopped: 'iterations' | 'budget' | 'perfect'
  /** The winning candidate; 0 is the baseline. */
  best: number
  /** It has no interval, since the winner was chosen on these cases. */
  training: Omit<Gain, 'interval' | 'p'>
  holds_out: boolean
  held_out: Gain | null
  targets: { name: string; path: string | null; before: string; after: string }[]
  diff: string
  candidates: {
    id: number
    parent: number | null
    rejected: string | null
    batch_score: number | null
    score: number | null
    run: string | null
  }[]
  /** What the priced calls cost; null if all were unpriced. */
  cost_usd: number | null
  unpriced_calls: number
  warnings: string[]
  /** The files that `--write` changed. */
  written: string[]
}

const STOPS = {
  iterations: 'the iterations are used up',
  budget: 'the budget ran out',
  perfect: 'every training case scores 1',
}

const signed = (gain: number): string => `${gain < -0.0005 ? '-' : '+'}${Math.abs(gain).toFixed(3)}`
const gainLine = ({ cases, baseline, best, gain }: OptimizeResult['training']): string =>
  `${baseline.toFixed(3)} → ${best.toFixed(3)} (${signed(gain)}) over ${plural(cases, 'case')}`

/** One line of progress. */
export function candidateLine(
  { id, parent, rejected, score }: OptimizeResult['candidates'][number],
  iterations: number,
  spentUsd: number,
): string {
  const name = parent === null ? 'Baseline' : `Candidate ${id} of ${iterations}, from ${parent || 'the baseline'}`
  const verdict = rejected === null ? `score ${score?.toFixed(3)}` : `rejected: ${oneLine(rejected, 200)}`
  return `${name}: ${verdict}${spentUsd > 0 ? colors.dim(`  ${dollars(spentUsd)} spent`) : ''}`
}

function heldOutLine({ held_out: held, holds_out }: OptimizeResult): string {
  if (!held) return holds_out ? 'not scored' : 'nothing was held out'
  return `${gainLine(held)}, 95% interval ${signed(held.interval.low)} to ${signed(held.interval.high)}, ${pValue(held.p)}`
}

/** The closing report, which ends in the winner's diff. */
export function optimizeText(result: OptimizeResult): string {
  const { id, candidates, recommended, written, unpriced_calls } = result
  const rejected = candidates.filter((one) => one.rejected !== null).length
  const advice = recommended ? colors.green('Recommended.') : colors.yellow('Not recommended.')
  const summary = labelled([
    ['Search', `${plural(candidates.length - 1, 'candidate')}, ${rejected} rejected; ${STOPS[result.stopped]}`],
    ['Winner', result.best === 0 ? [] : `candidate ${result.best}`],
    ['Training', gainLine(result.training)],
    ['Held out', heldOutLine(result)],
    ['Result', `${oneLine(result.reason, 400)}${result.best === 0 ? '' : ` ${advice}`}`],
    ['Warning', result.warnings.map((warning) => colors.yellow(oneLine(warning, 400)))],
    ['Cost', `${dollars(result.cost_usd)}${unpriced_calls > 0 ? `, ${plural(unpriced_calls, 'call')} unpriced` : ''}`],
    ['Kept in', placeOf(result.dir)],
    ['Written', written.map((path) => placeOf(path))],
    ['To apply', recommended && written.length === 0 ? `runrecord optimize --resume ${id} --write` : []],
  ])
  const paint = (line: string): string =>
    line[0] === '+' ? colors.green(line) : line[0] === '-' ? colors.red(line) : line
  return `${summary}\n\n${printable(result.diff).split('\n').map(paint).join('\n')}`.trimEnd()
}
