import type { JSX } from 'preact'
import { failuresOf } from '../../../../src/record/failures.js'
import type { RunRecord, StoredFailure } from '../../../../src/record/schema.js'
import { verdictOf } from '../format.js'
import { Fold, useFirst } from '../parts.js'
import { Message, Patch, Text } from '../text.js'

/** A matcher's message ends with the path of the record, which is what this page shows. */
export const failureText = ({ name, message }: StoredFailure): string =>
  `${name === 'Error' ? '' : `${name}: `}${message.replace(/\n\nRecord: .*$/, '')}`

/** Why an attempt did not pass: each error, with its diff. */
export function Outcome({ record }: { record: RunRecord }): JSX.Element | null {
  const [failures, more] = useFirst(failuresOf(record), 10)
  if (failures.length === 0) return null
  return (
    <ol class={`box outcome ${verdictOf(record.status)}`} aria-label="Failures">
      {failures.map((failure, at) => (
        <li key={at}>
          <Message text={failureText(failure)} />
          {failure.diff && <Patch whole patch={failure.diff} />}
          {failure.stack && <Fold title="Stack">{() => <Text code text={failure.stack ?? ''} />}</Fold>}
        </li>
      ))}
      {more && <li>{more}</li>}
    </ol>
  )
}
