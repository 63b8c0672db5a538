import type { JSX } from 'preact'
import { useState } from 'preact/hooks'
import { commentOn, isConflict } from '../../../../src/store/labels.js'
import { Text } from '../text.js'
import type { ReviewEditor } from './editor.js'

const SAVE_AFTER_MS = 600

/** The box for a case's comment, and the choice to make if someone else changed the comment meanwhile. */
export function Comment({ id, editor }: { id: string; editor: ReviewEditor }): JSX.Element {
  const [typed, setTyped] = useState('')
  const stored = commentOn(editor.review, id)
  const [mine] = editor.unsaved.flatMap(({ change }) => (change.case_id === id && 'comment' in change ? change : []))
  const write = (comment: string, base: string, delay?: number): void => {
    setTyped(comment)
    editor.put({ case_id: id, comment, base }, delay)
  }
  // A save trims the text, which must not take away the space that was just typed.
  const shown = mine?.comment ?? (typed.trim() === stored ? typed : stored)
  return (
    <>
      <textarea
        aria-label="Comment"
        placeholder="Comment on this case"
        rows={2}
        value={shown}
        onBlur={() => editor.flush()}
        onInput={({ currentTarget }) => write(currentTarget.value, mine?.base ?? stored, SAVE_AFTER_MS)}
      />
      {mine && isConflict(editor.review, mine) && (
        <div class="conflict" role="alert">
          <b>{stored ? 'This comment was changed elsewhere, to:' : 'This comment was removed elsewhere.'}</b>
          <Text text={stored} />
          <p class="byline">
            <button type="button" onClick={() => write(`${stored}\n\n${mine.comment}`.trim(), stored)}>
              Keep both
            </button>
            <button type="button" onClick={() => write(mine.comment, stored)}>
              Keep mine
            </button>
            <button type="button" onClick={() => editor.drop(mine)}>
              Discard mine
            </button>
          </p>
        </div>
      )}
    </>
  )
}
