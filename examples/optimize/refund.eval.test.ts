import { dataset, judge, test } from 'vitest-runrecord'
import { supportAgent } from './agent.js'
import './scripted-model.js'

const namesOrder = judge({
  name: 'names_order',
  grade: ({ final_message }) =>
    /A-\d+/.test(final_message ?? '') || { pass: false, evidence: 'The reply must quote the order id.' },
})

test.cases(dataset('cases.csv'), { judges: [namesOrder] }, async ({ run, row, expect }) => {
  await run.agent(String(row.input), supportAgent)

  expect(run).toHaveCalledTool('issue_refund', { amount: Number(row.expected) })
})
