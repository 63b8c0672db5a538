// Stands in for the model. It obeys each of two rules only if its system prompt states it.
import { scriptedProvider } from 'vitest-runrecord/testing'

const provider = await scriptedProvider(({ turn, input, system }) => {
  const dollars = Number(/\$([\d.]+\d)/.exec(input)?.[1])
  const amount = system.includes('in cents') ? Math.round(dollars * 100) : dollars
  if (turn === 0) return { toolCalls: [{ name: 'issue_refund', arguments: { amount } }] }
  return `I have asked for a refund of ${system.includes('order id') ? /A-\d+/.exec(input) : 'that'}.`
})
Object.assign(process.env, provider.env)
