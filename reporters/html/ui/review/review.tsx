import type { JSX } from 'preact'
import type { Calibration } from '../../../../src/analysis/calibration/types.js'
import { commentOn } from '../../../../src/store/labels.js'
import type { Review } from '../../../../src/store/review.js'
import { oneLine, plural } from '../../../../src/text/format.js'
import type { ReportData } from '../data/source.js'
import { count, dotted } from '../format.js'
import { Empty, Mark, Notices, Section, useFirst } from '../parts.js'
import { linkTo } from '../route.js'
import { agreementOf } from './agreement.js'
import { reviewedRows } from './items.js'
import { Judge } from './judge.js'
import { Promote } from './promote.js'

/** What a person's labels say about each judge, and the cases that were reviewed. */
export function ReviewPage({
  source,
  review,
  judges,
}: {
  source: ReportData
  review: Review | undefined
  judges: Calibration[]
}): JSX.Element {
  const labels = review?.labels ?? []
  const reviewed = reviewedRows(source.rows, review)
  const [shown, more] = useFirst(reviewed, 50)
  const next = source.editor && source.rows.find((row, at) => row !== reviewed[at])
  const agreements = agreementOf(source.rows, labels)
  return (
    <>
      <header class="title">
        <h1>Review</h1>
        <p class="byline">
          <span class="note">
            {dotted(
              `${count(reviewed.length)} of ${plural(source.rows.length, 'case')} reviewed`,
              review?.reviewer && `reviewer: ${oneLine(review.reviewer)}`,
            )}
          </span>
          {next && <a href={linkTo({ case: next.id })}>Next unreviewed case</a>}
        </p>
      </header>
      <Notices texts={source.notices} />
      {judges.map((judge) => (
        <Judge
          key={judge.name}
          judge={judge}
          agreement={agreements.find((one) => one.judge === judge.name)}
          review={review}
          source={source}
        />
      ))}
      {judges.length === 0 && (
        <Empty
          title="No judge gave a verdict"
          text="You can still open a case, mark it pass or fail, and comment on it."
        />
      )}
      {reviewed.length > 0 && (
        <Section title="Reviewed cases">
          <div class="box lines">
            {shown.map(({ id }) => {
              const verdicts = labels.filter((label) => label.case_id === id).map((label) => label.verdict)
              return (
                <a key={id} href={linkTo({ case: id })}>
                  <Mark verdict={verdicts.includes('FAIL') ? 'FAIL' : (verdicts[0] ?? 'SKIP')}>{oneLine(id)}</Mark>
                  <span class="note clipped">{oneLine(commentOn(review, id), 200)}</span>
                </a>
              )
            })}
          </div>
          {more}
          {labels.some(({ verdict }) => verdict === 'FAIL') && (
            <Promote title="Promote the cases labelled fail" runId={source.config.run_id} flags={['--label', 'fail']} />
          )}
        </Section>
      )}
    </>
  )
}
