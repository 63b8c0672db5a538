import { UserError } from '../../src/errors/user-error.js'
import type { RunReader } from '../../src/store/open-run.js'
import { toOtlp } from '../../src/traces/otlp/write.js'
import { CSV_HEADER, csvLine } from './csv.js'

/** A file format that a run can be written in, a row at a time. */
export interface ExportFormat {
  /** What one row is. */
  unit: 'item' | 'trace'
  head: string
  /** The rows of every case, or of one. */
  rows(run: RunReader, caseId: string | undefined): Iterable<string>
}

function ofItems(head: string, lineOf: typeof csvLine): ExportFormat {
  return {
    unit: 'item',
    head,
    *rows(run, caseId) {
      for (const item of run.allItems()) if (caseId === undefined || item.item_id === caseId) yield lineOf(item)
    },
  }
}

/** Every format, by its name in `--format`. */
export const FORMATS = {
  csv: ofItems(CSV_HEADER, csvLine),
  jsonl: ofItems('', (item) => `${JSON.stringify(item)}\n`),
  // One export request a line is the layout of OpenTelemetry's file exporter.
  otlp: {
    unit: 'trace',
    head: '',
    *rows(run, caseId) {
      let found = false
      for (const attempts of caseId === undefined ? run.cases() : [run.attemptsOf(caseId)]) {
        found ||= attempts.length > 0
        for (const record of attempts) yield `${JSON.stringify(toOtlp(record))}\n`
      }
      if (!found)
        throw new UserError(
          `The run ${run.id} has no records, as after \`runrecord prune\`. Its items can be exported as csv or jsonl.`,
        )
    },
  },
} satisfies Record<string, ExportFormat>
