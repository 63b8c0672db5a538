import { noteApprovals } from '../../boundary/approvals.js'
import { noteHandoff, observeHandoffs } from '../../boundary/handoffs.js'
import { isObject, tryParse } from '../../json/raw.js'
import type { Approval } from '../../record/schema.js'
import { type Foreign, intercept } from '../../transports/intercept.js'
import { type Hook, textAt } from './hook.js'

/** `item` is a `RunToolApprovalItem`. A hosted MCP tool's has an `id` and no `callId`. */
function note(item: unknown, status: Approval['status'], response: string | null = null): void {
  const callId = textAt(item, 'rawItem', 'callId') ?? textAt(item, 'rawItem', 'id')
  const request = tryParse(textAt(item, 'rawItem', 'arguments') ?? 'null') ?? null
  noteApprovals([{ callId, name: textAt(item, 'rawItem', 'name'), request, status, response }])
}

const answering =
  (status: Approval['status']) =>
  (original: Foreign): Foreign =>
    intercept(original, (call, args) => {
      const result = call(args)
      note(args[0], status, textAt(args[1], 'message'))
      return result
    })

/** Approvals and handoffs in OpenAI Agents. A runner emits `agent_handoff` only once the handoff has gone through. */
export const openaiAgentsEvents: Hook['also'] = {
  'RunHooks.emit': (original) =>
    intercept(original, (call, args) => {
      const [event, , from, to] = args
      observeHandoffs()
      if (event === 'agent_handoff') noteHandoff(textAt(from, 'name'), textAt(to, 'name') ?? '')
      return call(args)
    }),
  buildApprovalRequestResult: (original) =>
    intercept(original, (call, args) => {
      const result = call(args)
      if (isObject(result)) note(result.runItem, 'asked')
      return result
    }),
  'RunContext.approveTool': answering('granted'),
  'RunContext.rejectTool': answering('rejected'),
}
