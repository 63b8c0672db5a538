import { blankRecord, FORMAT_VERSION } from '../../../../src/record/blank.js'
import { type PackedRecord, unpackRecord } from '../../../../src/record/pack.js'
import type { RunRecord } from '../../../../src/record/schema.js'
import type { Review } from '../../../../src/store/review.js'
import { rankOf } from '../../rank.js'
import type { Compared, FrameHead, ReportHead, Row, Side } from '../../types.js'
import type { ReviewEditor } from '../review/editor.js'

/** One attempt, with the bytes of its artifacts by their `stored` path. */
export interface ShownAttempt {
  record: RunRecord
  artifacts: Map<string, Uint8Array<ArrayBuffer>>
}

/** A case's attempts. With none, `omitted` tells a report that had no room from a run that was pruned. */
export interface CaseRecords {
  attempts: ShownAttempt[]
  problems: string[]
  omitted: boolean
}

/** One run, from a report's own parts or from the server. */
export interface ReportData extends ReportHead {
  /** Failures first. */
  rows: Row[]
  review: Review | undefined
  records(id: string, side: Side): Promise<CaseRecords>
  /** What `searchTextOf` gives for each case that has its records here. */
  searchTexts(): Promise<Map<string, string>>
  /** How many cases' records a report had no room for. */
  omitted(): Promise<number>
  /** Missing without a baseline. */
  compared?: () => Promise<Compared>
  /** Missing in a report, which cannot write. */
  editor?: ReviewEditor
}

const collator = new Intl.Collator('en', { numeric: true })

/** Rows in the order of the list. */
export function inOrder(rows: Row[]): Row[] {
  return rows.sort((a, b) => rankOf(a) - rankOf(b) || collator.compare(a.id, b.id))
}

/** The cases of a block of frames that `wanted` picks, by id. */
export function readCases(
  block: Uint8Array<ArrayBuffer>,
  wanted: (head: FrameHead) => boolean,
): Map<string, CaseRecords> {
  const cases = new Map<string, CaseRecords>()
  const decoder = new TextDecoder()
  for (let at = 0; at < block.length; ) {
    const start = block.indexOf(10, at) + 1
    const head: FrameHead = JSON.parse(decoder.decode(block.subarray(at, start)))
    const body = block.subarray(start, start + head.bytes)
    at = start + head.bytes
    if (!wanted(head)) continue
    const found = cases.get(head.id) ?? { attempts: [], problems: [], omitted: false }
    cases.set(head.id, found)
    if (head.holds === 'problem') found.problems.push(decoder.decode(body))
    else if (head.holds === 'artifact') found.attempts.at(-1)?.artifacts.set(head.path ?? '', body)
    else {
      try {
        // An older record lacks the newer fields.
        const record = blankRecord(unpackRecord(JSON.parse(decoder.decode(body)) as PackedRecord))
        if (record.format_version <= FORMAT_VERSION) found.attempts.push({ record, artifacts: new Map() })
        else found.problems.push('A record of this case has a newer format. Upgrade vitest-runrecord to read it.')
      } catch {
        found.problems.push('A record.json of this case is damaged. Restore it from a copy, or remove it.')
      }
    }
  }
  return cases
}

/** Picks one case out of a block of frames. */
export function readCase(block: Uint8Array<ArrayBuffer>, id: string, side: Side): CaseRecords {
  const cases = readCases(block, (head) => head.id === id && head.side === side)
  const found = cases.get(id) ?? { attempts: [], problems: [], omitted: false }
  found.attempts.sort((a, b) => a.record.trial - b.record.trial || a.record.attempt - b.record.attempt)
  return found
}
