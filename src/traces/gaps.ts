// The ways in which a trace can leave out something that the agent did.
import type { Gap } from '../record/schema.js'

/** The trace stops before the agent did, or part of it is missing or cannot be read. */
export const incomplete = (detail: string): Gap => ({ kind: 'incomplete_trace', detail })

/** A sub-agent ran, and the trace does not hold all that it did. */
export const unseenSubagent = (name: string): Gap =>
  incomplete(`The trace does not hold all the calls of the sub-agent ${name}.`)

/** The trace holds a tool's result, and not the call. */
export const resultWithoutCall = (callId: string | null): Gap =>
  incomplete(`The trace holds the result of a tool call${callId === null ? '' : ` (${callId})`}, and not the call.`)

/** The detail of the gap for an agent whose tool calls are only words. */
export const CALLS_IN_TEXT = 'The agent wrote its tool calls into the text of its replies, where they are not read.'
