import { gather } from '../gather.js'
import { selectTrace } from '../read.js'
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
  const trace = await selectTrace(file, options.traceId)
  const { record } = trace
  const traceId = trace.traceId || record.case_id
  if (record.source !== 'statelog') return { ...evalRecordOf(record, settings), traceId }
  // A statelog holds more than a record does: interrupts, span ids and hidden threads.
  const log = new Statelog()
  await gather(file, (_, id) => (id === trace.traceId ? log : undefined))
  const extracted = evalRecordOfLog(log, { traceId, ...settings })
  return { ...extracted, warnings: [...new Set([...extracted.warnings, ...record.warnings])] }
}
