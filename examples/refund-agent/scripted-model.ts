// Stands in for the model, so that the example needs no key.
//   EXAMPLE_LIVE=1      uses the Anthropic API instead, with your ANTHROPIC_API_KEY
//   EXAMPLE_MISTAKE=1   makes the scripted model send "42" where 4200 is right
import { scriptedProvider } from 'vitest-runrecord/testing'

const amount = process.env.EXAMPLE_MISTAKE ? '"42"' : '4200'

if (!process.env.EXAMPLE_LIVE) {
  const provider = await scriptedProvider(({ turn, input, toolResults }) => {
    const order_id = /A-\d+/.exec(input)?.[0]
    if (turn === 0) return { toolCalls: [{ name: 'lookup_order', arguments: { order_id } }] }
    if (JSON.parse(toolResults[0] ?? '{}').days_since_delivery > 30)
      return 'Sorry, that order is past our 30 days for refunds.'
    if (turn === 1)
      return {
        toolCalls: [{ name: 'issue_refund', arguments: `{"order_id": "${order_id}", "amount_cents": ${amount}}` }],
      }
    return "I've refunded $42.00 for the mug."
  })
  Object.assign(process.env, provider.env)
}
