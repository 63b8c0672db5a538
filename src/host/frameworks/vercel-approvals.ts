import { type ApprovalSubject, noteApprovals } from '../../boundary/approvals.js'
import { isObject } from '../../json/raw.js'
import { afterCall, type Hook, textAt, wrapWith } from './hook.js'

const subjectOf = (holder: unknown): ApprovalSubject => ({
  callId: textAt(holder, 'toolCall', 'toolCallId'),
  name: textAt(holder, 'toolCall', 'toolName'),
  request: isObject(holder) && isObject(holder.toolCall) ? holder.toolCall.input : null,
})

const answers = (list: unknown, status: 'granted' | 'rejected'): Parameters<typeof noteApprovals>[0] =>
  (Array.isArray(list) ? list : []).map((one) => ({
    ...subjectOf(one),
    status,
    response: textAt(one, 'approvalResponse', 'reason'),
  }))

const askingWhen = (isNeeded: (result: unknown) => boolean) =>
  wrapWith(async (call, args) => {
    const result = await call(args)
    // It checks again before it runs a call that was approved.
    if (isNeeded(result)) noteApprovals([{ ...subjectOf(args[0]), status: 'asked', isFirstOnly: true }])
    return result
  })

/** The AI SDK's `needsApproval`. It reads the answers from the last message of the next `generateText` or `streamText`. */
export const vercelApprovals: Hook['also'] = {
  isApprovalNeeded: askingWhen(Boolean),
  // Its name and result from version 7 on.
  resolveToolApproval: askingWhen((status) => textAt(status, 'type') === 'user-approval'),
  collectToolApprovals: afterCall((found) => {
    if (isObject(found))
      noteApprovals([
        ...answers(found.approvedToolApprovals, 'granted'),
        ...answers(found.deniedToolApprovals, 'rejected'),
      ])
  }),
}
