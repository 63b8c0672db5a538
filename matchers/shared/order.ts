import type { RunRecord } from '../../src/record/schema.js'
import { type Names, readFlag, readOptions } from './arguments.js'
import { callTable } from './call-table.js'
import { hadResult, titleOf } from './calls.js'
import { toolCallGap } from './evidence.js'
import { cannotTell, type Finding, type Outcome } from './finding.js'

/** Options of the matchers on the order of two tools. */
export interface OrderOptions {
  /** Also hold when the later tool was never called. */
  ifCalled?: boolean
  /** The model must have had the earlier tool's result when it asked for the later one. */
  sawResult?: boolean
}

/** Whether the first call of `earlier` was emitted before the first of `later`. */
export function checkOrder(
  record: RunRecord,
  earlier: Names,
  later: Names,
  given: unknown,
  claim: () => string,
): Finding {
  const options = readOptions(given, ['ifCalled', 'sawResult'])
  const ifCalled = readFlag(options.ifCalled, 'ifCalled')
  const sawResult = readFlag(options.sawResult, 'sawResult')
  return {
    ...orderOf(record, earlier, later, { ifCalled, sawResult }),
    about: `${earlier.label()}, then ${later.label()}`,
    claim: () => claim() + (sawResult ? `, with the result of ${earlier.label()} in hand` : ''),
    details: () => callTable(record, { has: (call) => earlier.has(call.name) || later.has(call.name) }),
  }
}

function orderOf(record: RunRecord, earlier: Names, later: Names, options: OrderOptions): Outcome {
  const calls = record.tool_calls
  const at = calls.findIndex((call) => later.has(call.name))
  const second = calls[at]
  const gap = toolCallGap(record, second?.llm_call)
  if (gap) return cannotTell(gap)
  if (!second) return { pass: options.ifCalled === true, found: () => `${later.label()} was never called` }
  const before = calls.slice(0, at).filter((call) => earlier.has(call.name))
  const [first] = before
  if (!first) {
    const late = calls.slice(at + 1).find((call) => earlier.has(call.name))
    if (late) return { pass: false, found: () => `${titleOf(record, second)} came before ${titleOf(record, late)}` }
    return { pass: false, found: () => `no call of ${earlier.label()} came before ${titleOf(record, second)}` }
  }
  const seen = options.sawResult ? before.map((call) => hadResult(record, call, second)) : [true]
  if (seen.includes(true)) {
    return { pass: true, found: () => `${titleOf(record, first)} came before ${titleOf(record, second)}` }
  }
  if (seen.includes(null)) return cannotTell(`it lacks the request that led to ${titleOf(record, second)}`)
  return {
    pass: false,
    found: () => `the model asked for ${titleOf(record, second)} without the result of ${titleOf(record, first)}`,
  }
}
