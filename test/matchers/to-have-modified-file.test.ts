import { expect, test } from 'vitest'

import { blank, record, using } from './records.js'

const { is, says } = using('toHaveModifiedFile')
const run = blank({ evidence: ['files'], modified_files: [{ path: 'src/a.ts', change: 'modified', diff: '-a\n+b' }] })

test('checks the kind of change and the diff', () => {
  expect(is(run, 'src/*.ts', { change: 'modified', diff: '+b' })).toBe(true)
  expect(is(run, 'src/a.ts', { diff: '+c' })).toBe(false)
  expect(is(run, '*.ts')).toBe(false)
  expect(is(record(), 'a')).toBe(null)
})

test('says what happened instead', () => {
  expect(says(run, 'src/a.ts', { change: 'added' })).toMatchInlineSnapshot(
    `"Expected the agent to change src/a.ts so that it is added, but src/a.ts was modified."`,
  )
})
