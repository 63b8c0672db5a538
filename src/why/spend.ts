// What tries cost: in model calls, and in dollars where every price is known.
import { CALL_LISTS } from '../record/call-lists.js'
import { isUnpriced, spendOf } from '../record/metrics.js'
import type { LlmCall, RunRecord } from '../record/schema.js'

/** An amount of spending. `usd` lacks the `unpriced` calls. */
export interface Spend {
  calls: number
  replayed: number
  unpriced: number
  usd: number
}

/** The sum of some amounts. */
export function totalSpend(all: readonly Spend[]): Spend {
  const sum = (field: keyof Spend): number => all.reduce((total, one) => total + one[field], 0)
  return { calls: sum('calls'), replayed: sum('replayed'), unpriced: sum('unpriced'), usd: sum('usd') }
}

/** What an attempt paid for, its judges included. */
export function spendIn(record: RunRecord): Spend {
  const calls = CALL_LISTS.flatMap((list) => record[list])
  const paid = calls.filter(({ replayed }) => !replayed)
  return {
    calls: paid.length,
    replayed: calls.length - paid.length,
    unpriced: paid.filter(isUnpriced).length,
    usd: spendOf(record),
  }
}

/** What an attempt would have cost with nothing replayed. */
export function priceOfTry(record: RunRecord): Spend {
  const asLive = (calls: LlmCall[]): LlmCall[] => calls.map((call) => ({ ...call, replayed: false }))
  return spendIn({ ...record, ...Object.fromEntries(CALL_LISTS.map((list) => [list, asLive(record[list])])) })
}
