// `interrupt(value)` throws to pause its graph. When the graph resumes, the same call returns the person's answer.
import { type ApprovalSubject, noteApprovals, notePause } from '../../boundary/approvals.js'
import { isObject } from '../../json/raw.js'
import type { Approval } from '../../record/schema.js'
import { textAt, wrapWith } from './hook.js'

const YES = /^(?:y|yes|approved?|accept(?:ed)?|continue|edit|update)$/i
const NO = /^(?:n|no|reject(?:ed)?|deny|denied|ignore|respond|response|cancel)$/i

/** An answer may be any value. These are the forms of LangChain's middleware and of LangGraph's guides. */
function statusOf(answer: unknown): Approval['status'] {
  const word = isObject(answer) ? (answer.approved ?? answer.type ?? answer.action ?? answer.decision) : answer
  if (typeof word === 'boolean') return word ? 'granted' : 'rejected'
  const text = typeof word === 'string' ? word.trim() : ''
  return YES.test(text) ? 'granted' : NO.test(text) ? 'rejected' : 'answered'
}

function subjectsOf(value: unknown): ApprovalSubject[] {
  if (isObject(value) && Array.isArray(value.actionRequests))
    return value.actionRequests.map((one) => ({ callId: null, name: textAt(one, 'name'), request: one?.args }))
  const named = textAt(value, 'tool_call_id') ?? textAt(value, 'toolCall', 'id') ?? textAt(value, 'tool_call', 'id')
  return [{ callId: named, name: null, request: value ?? null, isOfHandler: true }]
}

/** `interrupt`, with each pause and each answer recorded. */
export const interrupting = wrapWith((call, args) => {
  const subjects = subjectsOf(args[0])
  let answer: unknown
  try {
    answer = call(args)
  } catch (error) {
    if (textAt(error, 'name') !== 'GraphInterrupt') throw error
    noteApprovals(subjects.map((one) => ({ ...one, status: 'asked' })))
    notePause()
    throw error
  }
  const decisions = isObject(answer) && Array.isArray(answer.decisions) ? answer.decisions : undefined
  const responses = subjects.map((_, at) => (decisions ? decisions[at] : answer))
  noteApprovals(subjects.map((one, at) => ({ ...one, status: statusOf(responses[at]), response: responses[at] })))
  return answer
})
