import { fileURLToPath } from 'node:url'
import { expect, test } from 'vitest'
import { locate } from '../../src/record/location.js'
import { blank, record, using } from './records.js'

const { is, says } = using('toHaveArtifact')
const file = { path: 'out/a.md', output: 'out', stored: 'records.ts' }
const run = blank({ evidence: ['files'], artifacts: [file] })
const stored = locate({ ...run }, fileURLToPath(new URL('record.json', import.meta.url)))

test('finds a file and reads its copy', () => {
  expect(is(run, 'out/a.md')).toBe(true)
  expect(is(run, 'a.md')).toBe(true)
  expect(is(run, '**/*.{md,txt}')).toBe(true)
  expect(is(run, '*.txt')).toBe(false)
  expect(is(stored, 'a.md', 'blankRecord')).toBe(true)
  expect(is(stored, 'a.md', /^absent/)).toBe(false)
  expect(is(run, 'a.md', 'blankRecord')).toBe(null)
  expect(is(record(), 'a.md')).toBe(null)
})

test('says what happened instead', () => {
  expect(says(run, 'b.md')).toMatchInlineSnapshot(
    `"Expected the agent to leave an artifact b.md, but it left out/a.md."`,
  )
})
