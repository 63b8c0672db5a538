// The model, in a process of its own. The input picks the kind of conversation.
import { scriptedProvider } from 'vitest-runrecord/testing'

const delayMs = Number(process.argv[2] ?? 0)
const provider = await scriptedProvider(
  ({ turn, input, system }) => {
    if (system === 'user') return 'yes'
    if (input === 'yes')
      return `Step ${turn + 1} is done, and I have checked it against your order. Shall I go on with the next?`
    const [, kind, size] = /^(turns|bytes) (\d+)/.exec(input) ?? []
    if (kind === 'bytes')
      return {
        text: Buffer.from(Array.from({ length: 750 }, () => Math.random() * 256))
          .toString('base64')
          .repeat(size / 1000),
      }
    const order_id = /A-\d+/.exec(input)?.[0] ?? 'A-1'
    if (turn === 0 || (kind === 'turns' && turn < size - 1)) {
      return {
        delayMs,
        text: 'Let me look at that order.',
        toolCalls: [{ name: 'lookup_order', arguments: { order_id } }],
      }
    }
    if (turn === 1)
      return { delayMs, toolCalls: [{ name: 'issue_refund', arguments: { order_id, amount_cents: 4200 } }] }
    return {
      delayMs,
      text: "I am sorry that the mug arrived cracked. I've refunded $42.00 to your card, which should show within three days.",
    }
  },
  { keepRequests: false, keepAlive: true },
)
console.log(provider.url)
process.stdin.resume().on('end', () => process.exit())
