import type { JSX } from 'preact'
import { commentOn } from '../../../../src/store/labels.js'
import type { Review } from '../../../../src/store/review.js'
import { oneLine, percent, plural } from '../../../../src/text/format.js'
import type { ReportData } from '../data/source.js'
import { count, dotted, known } from '../format.js'
import { Empty, Figure, Mark, Notice, Section, useFirst } from '../parts.js'
import { linkTo } from '../route.js'
import { type Agreement, agreementOf } from './agreement.js'

function Judge({
  agreement: { judge, table, kappa, unscored, disagreements },
  review,
}: {
  agreement: Agreement
  review: Review
}): JSX.Element {
  const total = table.flat().reduce((sum, cell) => sum + cell, 0)
  const [shown, more] = useFirst(disagreements, 20)
  return (
    <Section
      title={oneLine(judge)}
      note={dotted(plural(total, 'labelled item'), unscored > 0 && `${count(unscored)} more without a verdict`)}
    >
      <div class="box agreement">
        <dl class="figures">
          <Figure name="Cohen's kappa" value={known(kappa, (value) => value.toFixed(2))}>
            {kappa === null ? 'Needs both passes and fails' : '0 is chance, 1 is full agreement'}
          </Figure>
          <Figure name="Agreement" value={total === 0 ? '–' : percent(1 - disagreements.length / total)}>
            {plural(disagreements.length, 'disagreement')}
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
                <Mark verdict={verdict}>{oneLine(case_id) + (trial > 1 ? `, trial ${trial}` : '')}</Mark>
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
    </Section>
  )
}

/** How far each judge agrees with a person's labels, and the cases that were reviewed. */
export function ReviewPage({ source, review }: { source: ReportData; review: Review | undefined }): JSX.Element {
  const ids = new Set([...(review?.labels.map((label) => label.case_id) ?? []), ...Object.keys(review?.feedback ?? {})])
  const reviewed = source.rows.filter((row) => ids.has(row.id))
  const [shown, more] = useFirst(reviewed, 50)
  const next = source.editor && source.rows.find((row) => !ids.has(row.id))
  const notices = source.notices.map((notice) => <Notice key={notice} text={notice} />)
  if (!review || ids.size === 0) {
    return (
      <>
        {notices}
        <Empty
          title="Nothing is labelled yet"
          text="Open a case and mark it pass or fail. This page then shows how far each judge agrees with you."
        >
          {next && <a href={linkTo({ case: next.id })}>Start with the first case</a>}
        </Empty>
      </>
    )
  }
  const agreements = agreementOf(source.rows, review.labels)
  return (
    <>
      <header class="title">
        <h1>Review</h1>
        <p class="byline">
          <span class="note">
            {dotted(
              `${count(reviewed.length)} of ${plural(source.rows.length, 'case')} reviewed`,
              review.reviewer && `reviewer: ${oneLine(review.reviewer)}`,
            )}
          </span>
          {next && <a href={linkTo({ case: next.id })}>Next unreviewed case</a>}
        </p>
      </header>
      {agreements.map((agreement) => (
        <Judge key={agreement.judge} agreement={agreement} review={review} />
      ))}
      {agreements.length === 0 && <Empty title="No agreement to show" text="No judge graded a labelled case." />}
      <Section title="Reviewed cases">
        <div class="box lines">
          {shown.map(({ id }) => {
            const verdicts = review.labels.filter((label) => label.case_id === id).map((label) => label.verdict)
            return (
              <a key={id} href={linkTo({ case: id })}>
                <Mark verdict={verdicts.includes('FAIL') ? 'FAIL' : (verdicts[0] ?? 'SKIP')}>{oneLine(id)}</Mark>
                <span class="note clipped">{oneLine(commentOn(review, id), 200)}</span>
              </a>
            )
          })}
        </div>
        {more}
      </Section>
    </>
  )
}
