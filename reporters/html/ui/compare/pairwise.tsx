import type { JSX } from 'preact'
import { pValue } from '../../../../src/analysis/diff/wording.js'
import type { PairwiseResult } from '../../../../src/store/pairwise.js'
import { asText, oneLine, percent, plural } from '../../../../src/text/format.js'
import { count, dotted } from '../format.js'
import { Figure, Section, useFirst } from '../parts.js'
import { Text } from '../text.js'
import { BothRuns, type Comparing, Opens } from './flips.js'

/** In the order of the list: losses first. */
const WINNERS = new Map<unknown, string>([
  ['a', 'Baseline'],
  [null, 'Error'],
  ['b', 'This run'],
  ['tie', 'Tie'],
])

/** Which run a judge preferred, case by case. */
export function HeadToHead({ pairwise, ...comparing }: { pairwise: PairwiseResult } & Comparing): JSX.Element {
  const { wins_a, wins_b, ties, errors, sign_test_p, order_sensitivity, cases_compared } = pairwise
  const order = [...WINNERS.keys()]
  const cases = pairwise.per_case.toSorted((a, b) => order.indexOf(a.winner) - order.indexOf(b.winner))
  const nameOf = (id: string): string => `pairwise:${id}`
  const [shown, more] = useFirst(cases, 10, cases.findIndex((one) => nameOf(one.case_id) === comparing.route.flip) + 1)
  const note = dotted(
    'a is the baseline, b this run',
    typeof pairwise.model === 'string' && `judged by ${oneLine(pairwise.model)}`,
    typeof pairwise.goal === 'string' && `goal: ${oneLine(pairwise.goal, 200)}`,
    plural(cases_compared ?? cases.length, 'case'),
    typeof sign_test_p === 'number' && `sign test ${pValue(sign_test_p)}`,
    typeof order_sensitivity === 'number' && `order changed ${percent(order_sensitivity)} of verdicts`,
  )
  return (
    <Section title="Head to head" note={note}>
      <div class="box">
        <dl class="figures">
          <Figure name="This run wins" value={count(wins_b)} />
          <Figure name="Baseline wins" value={count(wins_a)} />
          <Figure name="Ties" value={count(ties)} />
          <Figure name="Errors" value={count(errors)} />
        </dl>
        <ul class="flips">
          {shown.map(({ case_id, winner, error, reasoning }) => {
            const why = asText(error ?? reasoning ?? '')
            const line = (
              <>
                <span class="winner">{WINNERS.get(winner) ?? 'Error'}</span>
                <span class="clipped">{oneLine(case_id)}</span>
                <span class="note clipped">{oneLine(why, 200)}</span>
              </>
            )
            return (
              <Opens key={case_id} name={nameOf(case_id)} route={comparing.route} line={line}>
                {() => (
                  <>
                    <Text text={why} />
                    {error ? null : <BothRuns id={case_id} {...comparing} />}
                  </>
                )}
              </Opens>
            )
          })}
        </ul>
      </div>
      {more}
    </Section>
  )
}
