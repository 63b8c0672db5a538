import { readNames } from './shared/arguments.js'
import { callTable } from './shared/call-table.js'
import { argumentsOf, hasArguments, judgeCalls, titleOf } from './shared/calls.js'
import { equals, isFields } from './shared/equals.js'
import { type Check, cannotTell } from './shared/finding.js'
import { show } from './shared/show.js'

/** The tool was called; with `args`, with exactly these. */
export const toHaveCalledTool: Check = (record, tool, args) => {
  const names = readNames(tool)
  return {
    ...judgeCalls(record, names, 'some', (call) => {
      const pass = hasArguments(call, args)
      if (pass === null) return cannotTell(`the arguments of ${titleOf(record, call)} were not recorded`)
      const about = pass ? undefined : differingKey(argumentsOf(call), args)
      return { pass, found: () => `${titleOf(record, call)} had ${show(argumentsOf(call) ?? null)}`, about }
    }),
    claim: () => `call ${names.label()}${args === undefined ? '' : ` with ${show(args)}`}`,
    details: () => callTable(record, { has: (call) => names.has(call.name) }),
  }
}

function differingKey(sent: unknown, expected: unknown): string | undefined {
  if (!isFields(sent) || !isFields(expected)) return undefined
  return Object.keys({ ...expected, ...sent }).find((key) => !equals(sent[key], expected[key]))
}
