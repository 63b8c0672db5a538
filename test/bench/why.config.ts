import { defineConfig } from 'vitest/config'

export default defineConfig({
  test: { include: ['test/bench/why-command.test.ts'], globalSetup: 'test/support/scratch.ts', testTimeout: 900_000 },
})
