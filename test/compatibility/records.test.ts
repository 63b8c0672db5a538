// A program may hold a record from the release, which lacks every field added since.
import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { matchers } from '../../matchers/index.js'
import { recordSchema } from '../../src/store.js'

const stored = () => JSON.parse(readFileSync(join(import.meta.dirname, 'fixtures/release/record.json'), 'utf8'))

expect.extend(matchers)

/** For each matcher, whether the record satisfies it, and with which arguments. */
const VERDICTS = [
  ['toHaveCalledTool', true, 'issue_refund', { cents: '42' }],
  ['toHaveCalledTool', false, 'lookup'],
  ['toHaveCalledToolTimes', true, 'issue_refund', 1],
  ['toHaveCalledToolBefore', false, 'issue_refund', 'lookup'],
  ['toHaveCalledToolAfter', false, 'issue_refund', 'lookup'],
  ['toHaveCalledTools', true, ['issue_refund']],
  ['toHaveReceivedRawArg', true, 'issue_refund', 'cents', '42'],
  ['toHaveReceivedArg', true, 'issue_refund', 'cents', 42],
  ['toHaveNoCoercedArgs', false],
  ['toHaveGroundedArg', false, 'issue_refund', 'cents'],
  ['toHaveToolResult', true, 'issue_refund', { refunded: 42 }],
  ['toHaveNoToolErrors', true],
  ['toHaveNoRepeatedCalls', true],
  ['toHaveFinalMessage', true, /Refunded/],
  ['toHaveStoppedWith', true, 'end_turn'],
  ['toBeServedBy', true, /haiku/],
  ['toHaveUsedThread', false, 'side'],
  ['toStayWithinBudget', true, { costUsd: 1, tokens: 10_000, llmCalls: 2, toolCalls: 1 }],
  ['toStayWithinBudget', false, { llmCalls: 1 }],
  ['toHaveArtifact', true, 'note.txt'],
  ['toHaveModifiedFile', false, 'README.md'],
]

test('recordSchema takes a record of the release, and keeps all of it', () => {
  expect(recordSchema.parse(stored())).toMatchObject(stored())
})

test.for(VERDICTS)('%s gives %s on a record of the release', ([name, verdict, ...args]) => {
  for (const record of [stored(), recordSchema.parse(stored())]) {
    const [holds, fails] = verdict ? [expect(record), expect(record).not] : [expect(record).not, expect(record)]
    holds[name](...args)
    expect(() => fails[name](...args)).toThrow()
  }
})
