import { test } from 'vitest-runrecord'
import { bookingAgent } from './agent.js'
import './scripted-model.js'

test('party_of_four', async ({ run, expect }) => {
  await run.agent('A table for 4 tonight, please.', bookingAgent)

  expect(run).toHaveCalledTools(['find_tables', 'book_table'])
  expect(run).toHaveReceivedArg('book_table', 'guests', 4)
  expect(run).toHaveToolResult('book_table', { booked: true, time: '20:30', guests: 4 })
  expect(run).toHaveNoCoercedArgs()
})

test('party_too_large', async ({ run, expect }) => {
  await run.agent('A table for 12 tonight, please.', bookingAgent)

  expect(run).toHaveCalledTool('find_tables')
  expect(run).not.toHaveCalledTool('book_table')
})
