// Stands in for the models of the agent and of the customer, so that the example needs no key or network.
//   EXAMPLE_LIVE=1   uses the OpenAI API instead, with your OPENAI_API_KEY
import { type ScriptedRequest, scriptedProvider } from 'vitest-runrecord/testing'

function customer({ input }: ScriptedRequest) {
  const replies = input.match(/^\{"assistant"/gm)?.length ?? 0
  if (replies === 0) return /The \w+ in order [^.]+\./.exec(input)?.[0] ?? ''
  if (replies === 1) return input.includes('Accept a refund') ? 'Yes, please.' : 'No, I will keep it.'
  return '###STOP### I have my answer.'
}

function agent({ input, toolResults: [order, refund] }: ScriptedRequest) {
  const order_id = /A-\d+/.exec(input)?.[0]
  if (!order) return { toolCalls: [{ name: 'lookup_order', arguments: { order_id } }] }
  if (!refund) return { toolCalls: [{ name: 'issue_refund', arguments: { order_id, cents: JSON.parse(order).cents } }] }
  return refund.includes('refunded_cents') ? 'The refund is on its way.' : 'All right, I have not refunded it.'
}

if (!process.env.EXAMPLE_LIVE) {
  const provider = await scriptedProvider((request) => (request.body.tools ? agent(request) : customer(request)))
  Object.assign(process.env, provider.env)
}
