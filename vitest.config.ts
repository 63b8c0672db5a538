import { defineConfig } from 'vitest/config'

export default defineConfig({
  test: {
    include: ['test/**/*.test.ts'],
    globalSetup: 'test/support/scratch.ts',
    exclude: ['**/node_modules/**', '**/fixtures/**', 'test/bench/**'],
    // Many tests start a real Vitest, which takes seconds on a busy machine.
    testTimeout: 120_000,
    hookTimeout: 120_000,
    maxWorkers: '100%',
  },
})
