// Stands in for the model. It slips in 2% of its refunds. Told that amounts are in dollars, it also gets 80% of the
// partial refunds wrong. Its chance is seeded, so the story is the same each time.
import { createHash } from 'node:crypto'

const asked = new Map()

/** A number from 0 to 1, new each time that a customer's message comes. */
function chance(message) {
  asked.set(message, (asked.get(message) ?? 0) + 1)
  return (
    createHash('sha256')
      .update(`${message} ${asked.get(message)}`)
      .digest()
      .readUInt32BE() /
    2 ** 32
  )
}

export function script({ turn, input, system }) {
  const order_id = /A-\d+/.exec(input)[0]
  if (turn === 0) return { toolCalls: [{ name: 'lookup_order', arguments: { order_id } }] }
  if (turn > 1) return 'I have refunded your teapot.'
  const cents = input.includes('scratched') ? 4200 : 8400
  const isMisled = cents === 4200 && system.includes('in dollars')
  const slips = chance(input) < (isMisled ? 0.8 : 0.02)
  return { toolCalls: [{ name: 'issue_refund', arguments: { order_id, amount: slips ? cents / 100 : cents } }] }
}
