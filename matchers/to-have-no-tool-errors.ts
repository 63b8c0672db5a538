import { isObject, tryParse } from '../src/json/raw.js'
import type { RunRecord, ToolCall } from '../src/record/schema.js'
import { oneLine } from '../src/text/format.js'
import { readNames } from './shared/arguments.js'
import { callTable } from './shared/call-table.js'
import { judgeAll, titleOf } from './shared/calls.js'
import { type Check, cannotTell, FINE } from './shared/finding.js'
import { show } from './shared/show.js'

/** Protocols and trace formats that have no mark for a result that is an error. */
const UNMARKED = /^(?:openai-|ollama-|cohere-|chat-messages$)/
/** How agents, and frameworks that reject a call, usually word an error for the model. */
const ERROR_WORDS =
  /^\s*(?:\w*(?:error|exception)(?::| (?:executing|calling|running|invoking)\b)|an error occurred\b|invalid tool_call:|traceback \()/i

/** Whether the result of a handler that was not observed reads like an error, where nothing could have marked one. */
function mayBeError(record: RunRecord, { answered_by, handler_observed, result_sent, llm_call }: ToolCall): boolean {
  if (answered_by || handler_observed) return false
  if (!UNMARKED.test(record.llm_calls[llm_call ?? -1]?.protocol ?? record.source)) return false
  const sent = typeof result_sent === 'string' ? (tryParse(result_sent) ?? result_sent) : result_sent
  return isObject(sent) ? Boolean(sent.error || sent.isError) : typeof sent === 'string' && ERROR_WORDS.test(sent)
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
