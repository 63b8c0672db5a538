import type { JSX } from 'preact'
import { LIMITS } from '../../types.js'
import type { CaseRecords } from '../data/source.js'
import { Empty } from '../parts.js'

/** Says why a case has no transcript here, and where to find it. */
export function Absent({ records, runId }: { records: CaseRecords; runId: string }): JSX.Element {
  if (records.omitted) {
    const limits = `${LIMITS.fileBytes / 2 ** 20} MB (${LIMITS.recordBytes / 2 ** 20} MB before compression)`
    return (
      <Empty
        title="This transcript is not in the file"
        text={`A report holds up to ${limits}, failures first. See it with \`runrecord view\` or \`runrecord show ${runId} <case>\`.`}
      />
    )
  }
  return (
    <Empty
      title="No transcript"
      text={`Run ${runId} no longer has this case's records: they were pruned or are damaged. Its verdicts are kept.`}
    />
  )
}
