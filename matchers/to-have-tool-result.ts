import { exactValue, tryParse } from '../src/json/raw.js'
import type { ToolCall } from '../src/record/schema.js'
import { fromStorable } from '../src/record/storable.js'
import { oneLine } from '../src/text/format.js'
import { readMessages } from '../src/wire/messages.js'
import { readNames, refuse } from './shared/arguments.js'
import { callTable } from './shared/call-table.js'
import { judgeCalls, labelOf, readWhich, showWhich } from './shared/calls.js'
import { equalsAnyForm } from './shared/equals.js'
import { type Check, cannotTell } from './shared/finding.js'
import { show } from './shared/show.js'

/** A call of the tool gave this result. One that ended in an error has none. */
export const toHaveToolResult: Check = (record, tool, expected, options) => {
  const [names, which] = [readNames(tool), readWhich(options, 'some')]
  if (expected === undefined) refuse('The expected result', 'a value or an asymmetric matcher', expected)
  return {
    ...judgeCalls(record, names, which, (call) => {
      const { error } = call
      if (error !== null) return { pass: false, found: () => `${labelOf(record, call)} failed: ${oneLine(error)}` }
      if (!call.completed) {
        return cannotTell(
          `no result of ${labelOf(record, call)} was seen. Await the agent, or wrap the handler in tool()`,
        )
      }
      const forms = formsOf(call)
      const pass = equalsAnyForm(forms, expected)
      return { pass, found: () => `${labelOf(record, call)} gave ${show(forms.at(-1))}` }
    }),
    claim: () => `get ${show(expected)} from ${showWhich(names, which)}`,
    details: () => callTable(record, { has: (call) => names.has(call.name) }),
  }
}

// A result read off the wire is text or content parts, whatever the handler returned.
function formsOf(call: ToolCall): unknown[] {
  const result = fromStorable(call.result_raw)
  const wire = !call.handler_observed && Array.isArray(result)
  const text = wire ? readMessages([{ role: 'tool', content: call.result_raw }])[0]?.text : result
  return typeof text === 'string' && tryParse(text) !== undefined ? [result, text, exactValue(text)] : [result, text]
}
