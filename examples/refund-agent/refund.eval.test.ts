import { test } from 'vitest-runrecord'
import { supportAgent } from './agent.js'
import './scripted-model.js'

test('partial_damaged', async ({ run, expect }) => {
  await run.agent('The mug in order A-1001 arrived cracked. The teapot is fine.', supportAgent)

  expect(run).toHaveCalledToolBefore('lookup_order', 'issue_refund')
  expect(run).toHaveReceivedRawArg('issue_refund', 'amount_cents', 4200)
})

test('too_late', async ({ run, expect }) => {
  await run.agent('I would like my money back for order A-1002.', supportAgent)

  expect(run).toHaveCalledTool('lookup_order', { order_id: 'A-1002' })
  expect(run).not.toHaveCalledTool('issue_refund')
})
