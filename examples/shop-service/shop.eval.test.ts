import { randomUUID } from 'node:crypto'
import { service, simulatedUser, test } from 'vitest-runrecord'
import './scripted-model.js'

const app = service('node', ['server.mjs'])

async function call(path: string, body?: object) {
  const response = await fetch(app.url + path, body && { method: 'POST', body: JSON.stringify(body) })
  if (!response.ok) throw new Error(await response.text())
  return response.json()
}

function newChat() {
  const chat = randomUUID()
  return (message: string) => call('/chat', { chat, message })
}

const customer = (goal: string) => simulatedUser({ model: 'openai:gpt-5-mini', goal })

test.concurrent('confirms', async ({ run, expect }) => {
  await run.converse(newChat(), { user: customer('The mug in order A-1001 arrived cracked. Accept a refund.') })

  expect(run.turn(1)).not.toHaveExecutedTool('issue_refund')
  expect(run).toHaveExecutedTool('issue_refund')
  expect(run.record.approvals).toMatchObject([{ name: 'issue_refund', status: 'granted' }])
  expect(await run.state('order', () => call('/orders/A-1001'))).toMatchObject({ refunded_cents: 4200 })
})

test.concurrent('declines', async ({ run, expect }) => {
  await run.converse(newChat(), { user: customer('The teapot in order A-1002 is chipped. Decline a refund.') })

  expect(run).toHaveCalledTool('issue_refund')
  expect(run).not.toHaveExecutedTool('issue_refund')
  expect(run.record.approvals).toMatchObject([{ name: 'issue_refund', status: 'rejected' }])
  expect(await run.state('order', () => call('/orders/A-1002'))).toMatchObject({ refunded_cents: 0 })
})
