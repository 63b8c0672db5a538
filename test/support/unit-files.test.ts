import { join } from 'node:path'
import { expect, test } from 'vitest'
import { isUnitTest } from './unit-files.js'

test.for([
  ['matchers/to-have-called-tool', true],
  ['e2e/plugin', false],
  // It makes its project through a helper.
  ['process/batch', false],
  ['stats/corpus', false],
  ['traces/fuzz', false],
])('%s is a unit test: %s', ([name, expected]) => {
  expect(isUnitTest(join(import.meta.dirname, `../${name}.test.ts`))).toBe(expected)
})
