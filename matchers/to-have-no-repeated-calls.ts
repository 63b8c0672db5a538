import { canonicalJson } from '../src/json/hash.js'
import { groupBy } from '../src/json/maps.js'
import { toStorable } from '../src/record/storable.js'
import { plural } from '../src/text/format.js'
import { readCount, readOptions } from './shared/arguments.js'
import { callTable } from './shared/call-table.js'
import { argumentsOf, titleOf } from './shared/calls.js'
import { toolCallGap } from './shared/evidence.js'
import { type Check, cannotTell, everyOf, type Outcome } from './shared/finding.js'

/** No tool was called with the same arguments more than `max` times, in a row or not. */
export const toHaveNoRepeatedCalls: Check = (record, options) => {
  const max = readCount(readOptions(options, ['max']).max ?? 1, 'max', 1)
  // A provider does not show the arguments of every tool that it runs.
  const shown = record.tool_calls.filter(
    (call) => call.answered_by !== 'provider' || (call.arguments_raw ?? '{}') !== '{}',
  )
  const groups = groupBy(shown, (call) => canonicalJson([call.name, toStorable(argumentsOf(call))]))
  const outcomes = [...groups.values()].map(([first, ...repeats]): Outcome => {
    const count = repeats.length + 1
    if (argumentsOf(first) === undefined && record.tool_calls.filter(({ name }) => name === first.name).length > max) {
      return cannotTell(`the arguments of ${titleOf(record, first)} were not recorded`)
    }
    return { pass: count <= max, found: () => `${titleOf(record, first)} was made ${plural(count, 'time')}` }
  })
  return {
    ...everyOf(outcomes, toolCallGap(record), () => 'none was made more often'),
    claim: () => `make each distinct call at most ${plural(max, 'time')}`,
    details: () => callTable(record),
  }
}
