import colors from 'picocolors'
import { pValue } from '../../src/analysis/diff/wording.js'
import type { PairwiseResult, Winner } from '../../src/store/pairwise.js'
import { dollars, oneLine, percent, plural } from '../../src/text/format.js'
import { firstRows, labelled } from './summary.js'

/** A head-to-head result, from side b's point of view. `path` is where it is stored, as it should be shown. */
export function pairwiseText(
  result: PairwiseResult,
  gate: { least: number; met: boolean } | null,
  path: string,
): string {
  const { wins_a, wins_b, ties, errors, sign_test_p, order_sensitivity, unpriced_calls } = result
  const rows = (winner: Winner | null): string[] =>
    firstRows(
      result.per_case
        .filter((one) => one.winner === winner)
        .map((one) => `${oneLine(one.case_id, 60)}  ${colors.dim(oneLine(one.error ?? one.reasoning ?? '', 160))}`),
    )
  const losses = `${wins_a} ${wins_a === 1 ? 'loss' : 'losses'}`
  const unpriced = unpriced_calls > 0 ? `, ${colors.yellow(`${plural(unpriced_calls, 'call')} unpriced`)}` : ''
  const outcome = gate?.met ? colors.green('met') : colors.red('FAILED')
  return labelled([
    ['a', oneLine(result.run_a)],
    ['b', oneLine(result.run_b)],
    ['b against a', [plural(wins_b, 'win'), losses, plural(ties, 'tie'), plural(errors, 'error')].join(', ')],
    ['Win rate', `${percent(result.win_rate)} of ${plural(result.cases_compared, 'case')}`],
    ['Sign test', sign_test_p === null ? [] : `${pValue(sign_test_p)}, without ties and errors`],
    [
      'Order',
      order_sensitivity === null ? [] : `changed ${percent(order_sensitivity)} of verdicts, which count as ties`,
    ],
    ['Wins', rows('b')],
    ['Losses', rows('a')],
    ['Errors', rows(null)],
    ['Cost', dollars(result.cost_usd) + unpriced],
    ['Gate', gate ? `${outcome}  a win rate of at least ${percent(gate.least)}` : []],
    ['Stored', path],
  ])
}
