import { gatherOne, recordOf } from '../read.js'
import { Statelog } from '../statelog/log.js'
import { evalRecordOf } from './from-record.js'
import { evalRecordOfLog } from './from-statelog.js'
import type { EvalLimits } from './parts.js'
import type { EvalRecord } from './shape.js'

/** The eval record of a trace file in any format that `readTrace` reads. */
export async function extractEvalRecord(
  file: string,
  options: { traceId?: string } & EvalLimits = {},
): Promise<EvalRecord> {
  const settings = { source: file, previewChars: options.previewChars }
  // A statelog holds more than a record does: interrupts, span ids and hidden threads.
  const trace = await gatherOne(file, options.traceId, (format) =>
    format.name === 'statelog' ? new Statelog() : format.reader(),
  )
  const { sink } = trace
  const traceId = trace.traceId || trace.caseId
  if (!(sink instanceof Statelog)) return { ...evalRecordOf(recordOf({ ...trace, sink }), settings), traceId }
  const extracted = evalRecordOfLog(sink, { traceId, ...settings })
  return { ...extracted, warnings: [...extracted.warnings, ...trace.warnings] }
}
