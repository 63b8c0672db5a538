import { readNames } from './shared/arguments.js'
import type { Check } from './shared/finding.js'
import { checkOrder } from './shared/order.js'

/** Both tools were called, and the first `a` was emitted before the first `b`. */
export const toHaveCalledToolBefore: Check = (record, a, b, options) => {
  const [earlier, later] = [readNames(a, 'The first tool'), readNames(b, 'The second tool')]
  return checkOrder(record, earlier, later, options, () => `call ${earlier.label()} before ${later.label()}`)
}
