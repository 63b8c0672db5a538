import { oneLine } from '../src/text/format.js'
import { lacks } from './shared/evidence.js'
import { type Check, everyOf } from './shared/finding.js'
import { show } from './shared/show.js'

/** The agent's harness refused no tool call. */
export const toHaveNoPermissionDenials: Check = (record) => {
  const outcomes = record.permission_denials.map((denial) => ({
    pass: false,
    found: () => `${oneLine(denial.tool_name)} was denied for ${show(denial.tool_input)}`,
  }))
  return {
    ...everyOf(outcomes, lacks(record, 'permission_denials'), () => 'nothing was denied'),
    claim: () => 'run without a permission denial',
  }
}
