import type { JSX } from 'preact'
import { useEffect, useRef, useState } from 'preact/hooks'
import type { Review, ReviewChange } from '../../../../src/store/review.js'
import { oneLine } from '../../../../src/text/format.js'
import type { Row } from '../../types.js'
import { sentence } from '../format.js'
import { Mark, Notice, Section } from '../parts.js'
import { Text } from '../text.js'

/** A run's review, and under `runrecord view` the means to change it. */
export interface Reviewing {
  review: Review | undefined
  save?: (change: ReviewChange) => Promise<void>
  pin?: () => void
}

const SAVE_AFTER_MS = 600

/** A case's comment; empty if it has none. */
export const commentOn = (review: Review | undefined, id: string): string =>
  review && Object.hasOwn(review.feedback, id) ? (review.feedback[id] ?? '') : ''

/** A person's labels on one trial's items, and their comment on the case. */
export function Labels({ row, trial, review, save, pin }: { row: Row; trial: number } & Reviewing): JSX.Element | null {
  const [state, setState] = useState<{ note: string; error?: string }>({ note: 'Kept in review.yaml' })
  const [draft, setDraft] = useState<string>()
  const unsaved = useRef<{ comment: string; timer: ReturnType<typeof setTimeout> } | null>(null)
  const labels = review?.labels.filter((label) => label.case_id === row.id && label.trial === trial) ?? []
  const comment = commentOn(review, row.id)
  const apply = (change: ReviewChange): void => {
    setState({ note: 'Saving…' })
    save?.(change).then(
      () => setState({ note: 'Saved' }),
      (error: Error) => setState({ note: 'Not saved', error: error.message }),
    )
  }
  const flush = (): void => {
    if (!unsaved.current) return
    clearTimeout(unsaved.current.timer)
    apply({ case_id: row.id, comment: unsaved.current.comment })
    unsaved.current = null
  }
  useEffect(() => {
    addEventListener('beforeunload', flush)
    return () => {
      removeEventListener('beforeunload', flush)
      flush()
    }
  }, [save === undefined])
  if (!save && labels.length === 0 && comment === '') return null
  return (
    <Section title="Review" note={save && <output>{state.note}</output>}>
      {state.error && <Notice bad text={state.error} />}
      <div class="box labels" onFocusIn={pin} onPointerDown={pin}>
        {[row.test, ...row.judges].map(({ name, trials }) => {
          const verdict = trials.find((one) => one[0] === trial)?.[1]
          const given = labels.find((label) => label.grader === name)?.verdict
          const title =
            name === row.test.name ? (row.test.trials.length > 1 ? `Trial ${trial} overall` : 'Overall') : oneLine(name)
          return (
            verdict && (
              <fieldset key={name} aria-label={title} disabled={!save}>
                <span>{title}</span>
                <span class="note">
                  <Mark
                    verdict={verdict}
                  >{`${name === row.test.name ? 'test' : 'judge'}: ${verdict.toLowerCase()}`}</Mark>
                </span>
                <span class="segments">
                  {(['PASS', 'FAIL'] as const).map((choice) => (
                    <button
                      type="button"
                      key={choice}
                      class={choice}
                      aria-pressed={given === choice}
                      onClick={() =>
                        apply({ case_id: row.id, trial, grader: name, verdict: given === choice ? null : choice })
                      }
                    >
                      {sentence(choice.toLowerCase())}
                    </button>
                  ))}
                </span>
              </fieldset>
            )
          )
        })}
        {save ? (
          <textarea
            aria-label="Comment"
            placeholder="Comment on this case"
            rows={2}
            value={draft ?? comment}
            onBlur={flush}
            onInput={({ currentTarget: { value } }) => {
              clearTimeout(unsaved.current?.timer)
              unsaved.current = { comment: value, timer: setTimeout(flush, SAVE_AFTER_MS) }
              setDraft(value)
              setState({ note: 'Saving…' })
            }}
          />
        ) : (
          comment !== '' && <Text text={comment} />
        )}
      </div>
    </Section>
  )
}
