import { noteApprovals } from '../../boundary/approvals.js'
import { noteHandoff, observeHandoffs } from '../../boundary/handoffs.js'
import { isObject, tryParse } from '../../json/raw.js'
import type { Approval } from '../../record/schema.js'
import { afterCall, beforeCall, type Hook, textAt } from './hook.js'

/** `item` is a `RunToolApprovalItem`. A hosted MCP tool's has an `id` and no `callId`. */
function note(item: unknown, status: Approval['status'], response: string | null = null): void {
  const callId = textAt(item, 'rawItem', 'callId') ?? textAt(item, 'rawItem', 'id')
  const request = tryParse(textAt(item, 'rawItem', 'arguments') ?? 'null') ?? null
  noteApprovals([{ callId, name: textAt(item, 'rawItem', 'name'), request, status, response }])
}

const answering = (status: Approval['status']) =>
  afterCall((_, [item, options]) => note(item, status, textAt(options, 'message')))

/** Approvals and handoffs in OpenAI Agents. A runner emits `agent_handoff` only once the handoff has gone through. */
export const openaiAgentsEvents: Hook['also'] = {
  'RunHooks.emit': beforeCall((args) => {
    const [event, , from, to] = args
    observeHandoffs()
    if (event === 'agent_handoff') noteHandoff(textAt(from, 'name'), textAt(to, 'name') ?? '')
  }),
  buildApprovalRequestResult: afterCall((result) => {
    if (isObject(result)) note(result.runItem, 'asked')
  }),
  'RunContext.approveTool': answering('granted'),
  'RunContext.rejectTool': answering('rejected'),
}
