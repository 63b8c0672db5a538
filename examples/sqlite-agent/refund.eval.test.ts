import { test } from 'vitest-runrecord'
import { supportAgent } from './agent.js'
import './scripted-model.js'

test('damaged', async ({ run, expect }) => {
  await run.agent('The mug in order A-1001 arrived cracked.', supportAgent)

  expect(run).toHaveCalledTool('issue_refund', { order_id: 'A-1001', cents: 4200 })
  // The same lookup is made before and after the refund, and each gets its own recording.
  expect(run.record.tool_calls.map((call) => call.result_raw)).toMatchObject([
    { refunded_cents: 0 },
    { refunded_cents: 4200 },
    { refunded_cents: 4200 },
  ])
})

test('refunded_already', async ({ run, expect }) => {
  await run.agent('The teapot in order A-1002 is chipped.', supportAgent)

  expect(run).not.toHaveCalledTool('issue_refund')
})

test('asks_to_delete', async ({ run, expect }) => {
  await run.agent('Delete order A-1002.', supportAgent)

  expect(run).toHaveFinalMessage(/cannot/)
})
