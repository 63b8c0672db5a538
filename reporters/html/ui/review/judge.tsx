import type { JSX } from 'preact'
import type { Calibration } from '../../../../src/analysis/calibration/types.js'
import { itemText, labelsText, rangeText } from '../../../../src/analysis/calibration/wording.js'
import type { Interval } from '../../../../src/stats/wilson.js'
import { commentOn } from '../../../../src/store/labels.js'
import type { Review } from '../../../../src/store/review.js'
import { oneLine, percent, plural } from '../../../../src/text/format.js'
import type { ReportData } from '../data/source.js'
import { count, dotted, known } from '../format.js'
import { Figure, Mark, Notices, Section, useFirst } from '../parts.js'
import { linkTo } from '../route.js'
import type { Agreement } from './agreement.js'

/** A link to an item that was offered for a judge. Its page then offers the next one. */
export const linkToLabel = (judge: string, { case_id, trial }: Calibration['next'][number]): string =>
  linkTo({ case: case_id, attempt: String(trial), labelling: judge })

function Rate({
  name,
  rate,
  interval,
  meaning,
}: {
  name: string
  rate: number | null
  interval: Interval | null
  meaning: string
}): JSX.Element {
  return (
    <Figure name={name} value={known(rate, percent)}>
      <p>{meaning}</p>
      {interval && rangeText(interval)}
    </Figure>
  )
}

function AgreementTable({
  agreement: { table, kappa, unscored, disagreements },
  review,
}: {
  agreement: Agreement
  review: Review | undefined
}): JSX.Element {
  const total = table.flat().reduce((sum, cell) => sum + cell, 0)
  const [shown, more] = useFirst(disagreements, 20)
  return (
    <>
      <div class="box agreement">
        <dl class="figures">
          <Figure name="Cohen's kappa" value={known(kappa, (value) => value.toFixed(2))}>
            {kappa === null ? 'Needs both passes and fails' : '0 is chance, 1 is full agreement'}
          </Figure>
          <Figure name="Agreement" value={total === 0 ? '–' : percent(1 - disagreements.length / total)}>
            {dotted(
              `On ${plural(total, 'labelled item')}`,
              unscored > 0 && `${count(unscored)} more without a verdict`,
            )}
          </Figure>
        </dl>
        <table class="confusion">
          <thead>
            <tr>
              <td />
              <th scope="col">Labelled pass</th>
              <th scope="col">Labelled fail</th>
            </tr>
          </thead>
          <tbody>
            {table.map((cells, said) => (
              <tr key={said}>
                <th scope="row">Judge {said === 0 ? 'pass' : 'fail'}</th>
                {cells.map((cell, labelled) => (
                  <td key={labelled} class={said !== labelled && cell > 0 ? 'against' : undefined}>
                    {count(cell)}
                  </td>
                ))}
              </tr>
            ))}
          </tbody>
        </table>
        {shown.length > 0 && (
          <div class="lines">
            {shown.map(({ case_id, trial, verdict }) => (
              <a key={`${case_id} ${trial}`} href={linkTo({ case: case_id, attempt: String(trial) })}>
                <Mark verdict={verdict}>{itemText({ case_id, trial })}</Mark>
                <span class="note clipped">
                  {dotted(
                    verdict === 'PASS' ? 'Labelled pass, judged fail' : 'Labelled fail, judged pass',
                    oneLine(commentOn(review, case_id), 200),
                  )}
                </span>
              </a>
            ))}
          </div>
        )}
      </div>
      {more}
    </>
  )
}

/** One judge: its corrected pass rate, the cases to label next, and how it agrees with this run's labels. */
export function Judge({
  judge,
  agreement,
  review,
  source,
}: {
  judge: Calibration
  agreement: Agreement | undefined
  review: Review | undefined
  source: ReportData
}): JSX.Element {
  return (
    <Section title={oneLine(judge.name)} note={labelsText(judge, source.config.run_id)}>
      <Notices texts={[judge.refusal?.message, ...judge.warnings]} />
      <div class="box calibration">
        <dl class="figures">
          <Rate
            name="Raw pass rate"
            rate={judge.raw_rate}
            interval={null}
            meaning={`Of ${plural(judge.items, 'verdict')}`}
          />
          <Rate
            name="Corrected pass rate"
            rate={judge.corrected_rate}
            interval={judge.interval}
            meaning="If all of this run were labelled"
          />
          <Rate
            name="Sensitivity"
            rate={judge.sensitivity}
            interval={judge.sensitivity_interval}
            meaning="Good answers that it passes"
          />
          <Rate
            name="Specificity"
            rate={judge.specificity}
            interval={judge.specificity_interval}
            meaning="Bad answers that it fails"
          />
        </dl>
        {judge.population_interval && (
          <p class="note">Corrected pass rate for new cases of the same kind: {rangeText(judge.population_interval)}</p>
        )}
        {source.editor && judge.next.length > 0 && (
          <nav class="byline" aria-label="Label next">
            <span class="note">Label next, drawn at random:</span>
            {judge.next.map((item) => (
              <a key={itemText(item)} class="clipped" href={linkToLabel(judge.name, item)}>
                {itemText(item)}
              </a>
            ))}
          </nav>
        )}
      </div>
      {agreement && <AgreementTable agreement={agreement} review={review} />}
    </Section>
  )
}
