// Stands in for the model, so that the example needs no key. EXAMPLE_LIVE=1 uses the Anthropic API instead.
import { scriptedProvider } from 'vitest-runrecord/testing'

const call = (name: string, input: object) => ({ toolCalls: [{ name, arguments: input }] })

if (!process.env.EXAMPLE_LIVE) {
  const provider = await scriptedProvider(({ turn, toolResults: [source = ''] }) => {
    const content = source.replace('item.cents', 'item.cents * item.quantity')
    if (turn === 0) return call('read_file', { path: 'src/total.js' })
    if (turn === 1) return call('write_file', { path: 'src/total.js', content })
    if (turn === 2) return call('write_file', { path: 'out/summary.md', content: '`total` now counts quantity.\n' })
    return 'Fixed: each price is multiplied by its quantity.'
  })
  Object.assign(process.env, provider.env)
}
