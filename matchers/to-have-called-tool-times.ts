import { plural } from '../src/text/format.js'
import { readCount, readNames } from './shared/arguments.js'
import { callTable } from './shared/call-table.js'
import { callsOf } from './shared/calls.js'
import { equals, isAsymmetric } from './shared/equals.js'
import { toolCallGap } from './shared/evidence.js'
import { type Check, cannotTell } from './shared/finding.js'
import { show } from './shared/show.js'

/** The tool was called exactly this often. */
export const toHaveCalledToolTimes: Check = (record, tool, times) => {
  const names = readNames(tool)
  const wanted = isAsymmetric(times) ? times : readCount(times, 'The count')
  const count = callsOf(record, names).length
  const gap = typeof wanted === 'number' && count > wanted ? undefined : toolCallGap(record)
  return {
    ...(gap ? cannotTell(gap) : { pass: equals(count, wanted), found: () => `it was called ${plural(count, 'time')}` }),
    about: names.label(),
    claim: () =>
      `call ${names.label()} ${typeof wanted === 'number' ? plural(wanted, 'time') : `${show(wanted)} times`}`,
    details: () => callTable(record, { has: (call) => names.has(call.name) }),
  }
}
