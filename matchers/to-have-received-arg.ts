import { fromStorable } from '../src/record/storable.js'
import { readNames, refuse } from './shared/arguments.js'
import { callTable } from './shared/call-table.js'
import { judgeCalls, labelOf, readWhich, showWhich, skippedHandler } from './shared/calls.js'
import { equals } from './shared/equals.js'
import { unobserved } from './shared/evidence.js'
import { type Check, cannotTell } from './shared/finding.js'
import { keysOf, readPath, showPath, valueAt } from './shared/path.js'
import { show } from './shared/show.js'

/** The tool's handler saw this value. */
export const toHaveReceivedArg: Check = (record, tool, at, expected, options) => {
  const [names, path, which] = [readNames(tool), readPath(at), readWhich(options, 'some')]
  if (expected === undefined) refuse('The expected value', 'a value or an asymmetric matcher', expected)
  return {
    ...judgeCalls(
      record,
      names,
      which,
      (call) => {
        if (skippedHandler(record, call))
          return { pass: false, found: () => `${labelOf(record, call)} never reached it` }
        if (!call.handler_observed) return cannotTell(unobserved(record, call.name))
        const received = fromStorable(call.arguments_received)
        const value = valueAt(received, keysOf(path, received))
        return {
          pass: equals(value, expected),
          found: () =>
            `in ${labelOf(record, call)} it got ${value === undefined ? `no ${showPath(path)}` : show(value)}`,
        }
      },
      path,
    ),
    claim: () => `pass ${showPath(path)} to the handler of ${showWhich(names, which)} as ${show(expected)}`,
    details: () => callTable(record, { has: (call) => names.has(call.name), path }),
  }
}
