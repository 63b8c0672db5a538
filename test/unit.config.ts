import fastGlob from 'fast-glob'
import { defineConfig } from 'vitest/config'
import whole from '../vitest.config.js'
import { isUnitTest } from './support/unit-files.js'

const { include, exclude } = whole.test

export default defineConfig({
  test: {
    ...whole.test,
    include: fastGlob.sync(include, { ignore: exclude }).filter(isUnitTest),
    // A new process for each file would take longer than the tests. Each file still gets modules of its own.
    isolate: false,
    experimental: { fsModuleCache: true },
    setupFiles: 'test/support/fresh-modules.ts',
  },
})
