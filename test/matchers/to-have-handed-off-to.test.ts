import { expect, test } from 'vitest'
import { record, using } from './records.js'

const { is, says } = using('toHaveHandedOffTo')
const run = record(['transfer_to_sales'], {
  handoffs_observed: true,
  handoffs: [{ from: 'triage', to: 'billing', at_ms: 1 }],
})

test('a transfer that was only asked for is no handoff', () => {
  expect([is(run, 'billing'), is(run, 'sales')]).toEqual([true, false])
  expect(says(run, 'sales')).toMatchInlineSnapshot(
    `"Expected the agent to hand off to sales, but it handed off to billing."`,
  )
})

test('cannot tell without a framework that shows handoffs, or over a gap', () => {
  expect(is(record(['transfer_to_sales']), 'sales')).toBe(null)
  expect(is({ ...run, gaps: [{ kind: 'other_process', detail: 'Unseen.' }] }, 'sales')).toBe(null)
})
