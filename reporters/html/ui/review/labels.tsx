import type { JSX } from 'preact'
import type { Calibration } from '../../../../src/analysis/calibration/types.js'
import { commentOn, isConflict } from '../../../../src/store/labels.js'
import type { Review, ReviewChange } from '../../../../src/store/review.js'
import { oneLine, plural } from '../../../../src/text/format.js'
import type { Row } from '../../types.js'
import { sentence } from '../format.js'
import { Mark, Section } from '../parts.js'
import { linkTo } from '../route.js'
import { Text } from '../text.js'
import { Comment } from './comment.js'
import type { ReviewEditor } from './editor.js'
import { linkToLabel } from './judge.js'

/** A run's review, and under `runrecord view` the means to change it. */
export interface Reviewing {
  review: Review | undefined
  editor?: ReviewEditor
  pin?: () => void
  /** The judge whose offered cases are being worked through. */
  labelling?: Calibration
}

/** What has gone wrong in saving or reading a review. It is shown in every view until it is put right. */
export function troubleOf({ review, unsaved, readError }: ReviewEditor): string[] {
  const conflicts = unsaved.filter(({ change }) => isConflict(review, change))
  const failed = unsaved.filter((one) => one.error && !conflicts.includes(one))
  const error = failed[0] && `Still trying to save ${plural(failed.length, 'change')}. ${failed[0].error}`
  return [
    ...conflicts.map(({ change }) => `Your comment on "${oneLine(change.case_id)}" is in conflict with another.`),
    ...[error ?? readError ?? []].flat(),
  ]
}

function stateOf({ review, unsaved, savedCases }: ReviewEditor, id: string): string {
  if (unsaved.some(({ change, error }) => error || isConflict(review, change))) return 'Not saved'
  return unsaved.length > 0 ? 'Saving…' : savedCases.has(id) ? 'Saved' : 'Kept in review.yaml'
}

/** A person's labels on one trial's items, and their comment on the case. */
export function Labels({
  row,
  trial,
  review,
  editor,
  pin,
  labelling,
}: { row: Row; trial: number } & Reviewing): JSX.Element | null {
  const isHere = (one: ReviewChange) => one.case_id === row.id && 'trial' in one && one.trial === trial
  const labels = review?.labels.filter(isHere) ?? []
  const unsaved = editor?.unsaved.flatMap(({ change }) => ('verdict' in change && isHere(change) ? change : [])) ?? []
  const comment = commentOn(review, row.id)
  const next = labelling?.next.find((item) => item.case_id !== row.id || item.trial !== trial)
  if (!editor && labels.length === 0 && comment === '') return null
  return (
    <Section title="Review" note={editor && <output>{stateOf(editor, row.id)}</output>}>
      <div class="box labels" onFocusIn={pin} onPointerDown={pin}>
        {[row.test, ...row.judges].map(({ name, trials, advisory }) => {
          const verdict = trials.find((one) => one[0] === trial)?.[1]
          const given = labels.find((label) => label.grader === name)?.verdict
          const waiting = unsaved.find((label) => label.grader === name)
          const title =
            name === row.test.name ? (row.test.trials.length > 1 ? `Trial ${trial} overall` : 'Overall') : oneLine(name)
          return (
            verdict && (
              <fieldset key={name} aria-label={title} disabled={!editor}>
                <span>{title}</span>
                <span class="note">
                  <Mark verdict={verdict} advisory={advisory}>
                    {`${name === row.test.name ? 'test' : 'judge'}: ${verdict.toLowerCase()}`}
                  </Mark>
                </span>
                <span class="segments">
                  {(['PASS', 'FAIL'] as const).map((choice) => (
                    <button
                      type="button"
                      key={choice}
                      class={waiting && (waiting.verdict ?? given) === choice ? `${choice} unsaved` : choice}
                      aria-pressed={given === choice}
                      onClick={() => {
                        // Only a saved label is taken away, so a second click on one that failed tries it again.
                        const removes = given === choice && !waiting?.verdict
                        editor?.put({ case_id: row.id, trial, grader: name, verdict: removes ? null : choice })
                      }}
                    >
                      {sentence(choice.toLowerCase())}
                    </button>
                  ))}
                </span>
              </fieldset>
            )
          )
        })}
        {editor ? <Comment id={row.id} editor={editor} /> : comment !== '' && <Text text={comment} />}
      </div>
      {editor && labelling && (
        <p class="byline">
          {next && <a href={linkToLabel(labelling.name, next)}>Next case for {oneLine(labelling.name)} →</a>}
          <a href={linkTo({ view: 'review' })}>Back to the review</a>
        </p>
      )}
    </Section>
  )
}
