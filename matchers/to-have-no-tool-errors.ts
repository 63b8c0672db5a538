import { oneLine } from '../src/text/format.js'
import { readNames } from './shared/arguments.js'
import { callTable } from './shared/call-table.js'
import { judgeAll, titleOf } from './shared/calls.js'
import { type Check, cannotTell, FINE } from './shared/finding.js'

/** No tool call ended in an error. */
export const toHaveNoToolErrors: Check = (record, tool) => {
  const names = tool === undefined ? undefined : readNames(tool)
  return {
    ...judgeAll(record, names, (call) => {
      const { error } = call
      if (call.approval === 'rejected')
        return { pass: false, found: () => `${titleOf(record, call)} was refused approval` }
      if (call.approval === 'asked') return cannotTell(`${titleOf(record, call)} is waiting for approval`)
      if (error !== null) return { pass: false, found: () => `${titleOf(record, call)} failed: ${oneLine(error)}` }
      if (call.completed) return FINE
      return cannotTell(
        `no result of ${titleOf(record, call)} was seen. Await the agent, or wrap the handler in tool()`,
      )
    }),
    claim: () => `use ${names?.label() ?? 'its tools'} without an error`,
    details: () => callTable(record, { has: (call) => call.error !== null || call.approval === 'rejected' }),
  }
}
