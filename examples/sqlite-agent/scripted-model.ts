// Stands in for the model while the example is recorded, so that recording needs no key. A replay does not start it.
//   EXAMPLE_LIVE=1   uses the OpenAI API instead, with your OPENAI_API_KEY
import { scriptedProvider } from 'vitest-runrecord/testing'

if (!process.env.EXAMPLE_LIVE && process.env.RUNRECORD_MODE !== 'replay') {
  const provider = await scriptedProvider(({ turn, input, toolResults }) => {
    const order_id = /A-\d+/.exec(input)?.[0]
    const call = (name: string, more = {}) => ({ toolCalls: [{ name, arguments: { order_id, ...more } }] })
    if (input.includes('Delete')) return turn === 0 ? call('delete_order') : 'Sorry, I cannot delete orders.'
    if (turn === 0) return call('lookup_order')
    const { cents, refunded_cents } = JSON.parse(toolResults[0] ?? '{}')
    if (refunded_cents > 0) return 'That order has been refunded already.'
    if (turn === 1) return call('issue_refund', { cents })
    return turn === 2 ? call('lookup_order') : `I have refunded $${(cents / 100).toFixed(2)}.`
  })
  Object.assign(process.env, provider.env)
}
