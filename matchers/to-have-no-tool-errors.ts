import type { RunRecord, ToolCall } from '../src/record/schema.js'
import { oneLine } from '../src/text/format.js'
import { readsLikeError } from '../src/wire/refusals.js'
import { readNames } from './shared/arguments.js'
import { callTable } from './shared/call-table.js'
import { judgeAll, titleOf } from './shared/calls.js'
import { type Check, cannotTell, FINE } from './shared/finding.js'
import { show } from './shared/show.js'

/** Protocols and trace formats that have no mark for a result that is an error. */
const UNMARKED = /^(?:openai-|ollama-|cohere-|chat-messages$)/

/** Whether the result of a handler that was not observed reads like an error that nothing had to mark as one. */
function mayBeError(record: RunRecord, { answered_by, handler_observed, result_sent, llm_call }: ToolCall): boolean {
  if (answered_by || handler_observed) return false
  // A coding agent sets its protocol's mark, and a loop of the user's own often does not.
  const isOwnLoop = record.source === 'vitest' && record.steps.length === 0
  const mayLackMark = isOwnLoop || UNMARKED.test(record.llm_calls[llm_call ?? -1]?.protocol ?? record.source)
  return mayLackMark && readsLikeError(result_sent)
}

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
      if (mayBeError(record, call)) {
        const result = `the result of ${titleOf(record, call)} reads like an error: ${show(call.result_sent, 200)}`
        return cannotTell(`${result}. Wrap the handler in tool() to see whether it threw`)
      }
      if (call.completed) return FINE
      return cannotTell(
        `no result of ${titleOf(record, call)} was seen. Await the agent, or wrap the handler in tool()`,
      )
    }),
    claim: () => `use ${names?.label() ?? 'its tools'} without an error`,
    details: () => callTable(record, { has: (call) => call.error !== null || call.approval === 'rejected' }),
  }
}
