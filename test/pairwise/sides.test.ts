import { expect, test } from 'vitest'
import { openSides } from '../../src/pairwise/sides.js'
import { record, scratchRuns, storeRun } from '../analysis/suite.js'

test('a conversation is judged on every turn, not only on its last reply', async () => {
  const runs = scratchRuns()
  const turn = (input, output) => ({ input, output, restorable: true, error: null, started_at_ms: 0, duration_ms: 1 })
  const talk = (reply) => {
    const turns = [turn('Refund it', reply), turn('Bye', 'Goodbye')]
    return [record('talk', { turns, output: 'Goodbye', final_message: 'Goodbye' })]
  }
  storeRun(runs, 'kind', talk('Done'))
  storeRun(runs, 'rude', talk('No'))
  const sides = await openSides(['kind', 'rude'], runs)
  expect(sides.map(({ cases }) => cases.get('talk')[0].output)).toEqual([
    'User: Refund it\nAgent: Done\nUser: Bye\nAgent: Goodbye',
    'User: Refund it\nAgent: No\nUser: Bye\nAgent: Goodbye',
  ])
})
