import { defineConfig } from 'vitest/config'
import { BaseSequencer } from 'vitest/node'
import { isUnitTest } from './test/support/unit-files.js'

/** Unit tests come last, so that no core stands idle while one long file finishes. */
class SlowFirst extends BaseSequencer {
  async sort(files) {
    const sorted = await super.sort(files)
    const quick = sorted.filter(({ moduleId }) => isUnitTest(moduleId))
    return [...sorted.filter((file) => !quick.includes(file)), ...quick]
  }
}

export default defineConfig({
  test: {
    include: ['test/**/*.test.ts'],
    globalSetup: 'test/support/scratch.ts',
    exclude: ['**/node_modules/**', '**/fixtures/**', 'test/bench/**'],
    // Many tests start a real Vitest several times, which takes minutes on a busy machine.
    testTimeout: 480_000,
    hookTimeout: 480_000,
    maxWorkers: '100%',
    sequence: { sequencer: SlowFirst },
  },
})
