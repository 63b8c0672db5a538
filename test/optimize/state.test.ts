import { mkdirSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { newSearch, reopenSearch, save } from '../../src/optimize/state.js'
import { newRunsDir } from '../report/stored.js'

test('`latest` is the search that started last, and never a folder without a state', () => {
  const runsDir = newRunsDir()
  const settings = {
    source: { filters: [] },
    prompts: [],
    names: [],
    strategy: 'pareto',
    iterations: 1,
    batchSize: 1,
    seed: '0',
  }
  const store = (id, started_at) => {
    const { state } = newSearch(runsDir, settings)
    save({
      dir: join(runsDir, '.optimize', id),
      state: { ...state, id, started_at, process: { ...state.process, pid: 0 } },
    })
  }
  expect(() => reopenSearch(runsDir, 'latest')).toThrow('There is no search "latest"')
  store('20260301-000000-zzzz', '2026-03-01T00:00:00.100Z')
  store('20260301-000000-aaaa', '2026-03-01T00:00:00.900Z')
  mkdirSync(join(runsDir, '.optimize/20260302-000000-aaaa/runs'), { recursive: true })
  expect(reopenSearch(runsDir, 'latest').state.id).toBe('20260301-000000-aaaa')
  expect(reopenSearch(runsDir, '20260301-000000-zzzz').state.id).toBe('20260301-000000-zzzz')
})
