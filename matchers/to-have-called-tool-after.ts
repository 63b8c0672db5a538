import { readNames } from './shared/arguments.js'
import type { Check } from './shared/finding.js'
import { checkOrder } from './shared/order.js'

/** Both tools were called, and the first `a` was emitted after the first `b`. */
export const toHaveCalledToolAfter: Check = (record, a, b, options) => {
  const [later, earlier] = [readNames(a, 'The first tool'), readNames(b, 'The second tool')]
  return checkOrder(record, earlier, later, options, () => `call ${later.label()} after ${earlier.label()}`)
}
