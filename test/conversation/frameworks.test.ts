import { beforeAll, expect, test } from 'vitest'
import { turnOf } from '../../src/record/turn-record.js'
import { using } from '../matchers/records.js'
import { makeProject } from '../support/project.js'
import { byName, fixtures } from './fixtures.js'

const executed = using('toHaveExecutedTool').is
let records = {}
beforeAll(async () => {
  const project = makeProject(fixtures('model.js', 'frameworks.eval.test.ts'))
  const { exitCode, all } = await project.evals()
  expect(exitCode, all).toBe(0)
  records = byName(project.records())
})

test.for(['ai sdk', 'openai agents', 'langchain', 'in the handler'])(
  '%s: an approval is asked in one turn and answered in the next',
  (name) => {
    const [yes, no] = [records[`${name} yes`], records[`${name} no`]]
    for (const [record, status] of [
      [yes, 'granted'],
      [no, 'rejected'],
    ]) {
      expect(record.approvals).toMatchObject([{ name: 'refund', status, asked_at_ms: expect.any(Number) }])
      expect(record.tool_calls).toMatchObject([{ approval: status, earlier_errors: [] }])
      expect(turnOf(record, 1).approvals).toMatchObject([{ status: 'asked' }])
      expect([record.handoffs, record.warnings]).toEqual([[], []])
    }
    expect(executed(turnOf(yes, 2), 'refund', { cents: 5 })).toBe(true)
    // A handler that was told no may have gone on all the same.
    expect(executed(no, 'refund')).toBe(name === 'in the handler' ? null : false)
    expect(using('toHaveNoToolErrors').is(no)).toBe(false)
    expect(using('toHaveNoToolErrors').is(yes)).toBe(true)
  },
)

test('only a handoff that went through is recorded', () => {
  const moves = (id) => records[id].handoffs.map(({ from, to }) => `${from} > ${to}`)
  expect(moves('handoff to billing')).toEqual(['triage > billing'])
  expect(moves('handoff to sales')).toEqual([])
  expect(moves('handoff in a graph')).toEqual(['triage > sales', 'triage > billing'])
})
