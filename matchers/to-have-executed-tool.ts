import type { RunRecord, ToolCall } from '../src/record/schema.js'
import { fromStorable } from '../src/record/storable.js'
import { oneLine } from '../src/text/format.js'
import { readNames } from './shared/arguments.js'
import { callTable } from './shared/call-table.js'
import { argumentsOf, judgeCalls, skippedHandler, titleOf } from './shared/calls.js'
import { equals } from './shared/equals.js'
import { unobserved } from './shared/evidence.js'
import { type Check, cannotTell, type Outcome } from './shared/finding.js'
import { show } from './shared/show.js'

/** Whether a call went through to its handler, or to what stands in for it. */
function execution(record: RunRecord, call: ToolCall): Outcome {
  const { answered_by, approval, error } = call
  const title = titleOf(record, call)
  const no = (why: string): Outcome => ({ pass: false, found: () => `${title} ${why}` })
  const isDenied = call.call_id !== null && record.permission_denials.some((one) => one.tool_use_id === call.call_id)
  if (answered_by === 'denial' || isDenied) return no('was denied')
  if (approval === 'asked') return no('was waiting for approval')
  if (approval === 'rejected' && !call.handler_observed) return no('was rejected')
  if (approval === 'rejected')
    return cannotTell(
      `the handler of ${title} asked for approval itself and was told no. Check what it did with run.state()`,
    )
  if (!answered_by)
    return skippedHandler(record, call) ? no('never reached its handler') : cannotTell(unobserved(record, call.name))
  // An MCP server or a provider reports a call that it turned down as it does one that failed.
  const isRemote = answered_by === 'provider' || (answered_by === 'handler' && !call.handler_observed)
  if (isRemote && (error !== null || !call.completed))
    return cannotTell(
      `${title} was sent to a server, which gave ${error === null ? 'no result' : `an error: ${oneLine(error)}`}`,
    )
  return { pass: true, found: () => `${title} was answered by its ${answered_by}` }
}

/** A call of the tool went through to its handler, or to what stands in for it; with `args`, with exactly these. */
export const toHaveExecutedTool: Check = (record, tool, args) => {
  const names = readNames(tool)
  return {
    ...judgeCalls(record, names, 'some', (call) => {
      const outcome = execution(record, call)
      if (args === undefined || outcome.pass !== true) return outcome
      // The person who approves a call may edit its arguments.
      const given = call.handler_observed ? fromStorable(call.arguments_received) : argumentsOf(call)
      if (given === undefined) return cannotTell(`the arguments of ${titleOf(record, call)} were not recorded`)
      return { pass: equals(given, args), found: () => `${titleOf(record, call)} ran with ${show(given)}` }
    }),
    claim: () => `execute ${names.label()}${args === undefined ? '' : ` with ${show(args)}`}`,
    details: () => callTable(record, { has: (call) => names.has(call.name) }),
  }
}
