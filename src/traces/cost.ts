import { costFields, costOfReply, type PriceOverrides } from '../prices/price.js'
import type { LlmCall } from '../record/schema.js'
import { readAnthropicBilling } from '../wire/anthropic/reply.js'
import { setStatedCost } from '../wire/billing.js'
import type { Fields } from '../wire/fields.js'
import type { Billing } from '../wire/protocol.js'

/**
 * A call with its cost, or the reason why it has none. `usage` is the provider's, where the trace kept it, and can
 * tell of one-hour cache writes or a service tier.
 */
export function priced(call: LlmCall, prices: PriceOverrides = {}, usage: Fields = {}, billing: Billing = {}): LlmCall {
  if (call.cost_usd !== null || call.unpriced || call.input_tokens === null) return call
  readAnthropicBilling(billing, usage)
  setStatedCost(billing, usage)
  return { ...call, ...costFields(costOfReply(call, billing, { prices })) }
}
