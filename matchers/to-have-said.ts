import { gapsOf } from '../src/record/gaps.js'
import { modelCallsOf, replyOf } from '../src/record/reply.js'
import type { RunRecord } from '../src/record/schema.js'
import { placeCalls } from '../src/record/turn-calls.js'
import { isTurnRecord } from '../src/record/turn-record.js'
import { type Content, readContent } from './shared/content.js'
import { asClause, hidden } from './shared/evidence.js'
import { type Check, cannotTell, foundIn, type Outcome, someOf } from './shared/finding.js'

/** What the agent returned is known whatever its calls were, so only these gaps can hide a whole reply. */
const HIDE_TURNS = ['incomplete_trace', 'unfinished_agent']

/** One outcome for each turn. A record with no turns has its final message. */
function judgeReplies(record: RunRecord, content: Content): Outcome[] {
  const first = isTurnRecord(record) ? record.turn.number : 1
  const replies = placeCalls(record).map((turn, at) => ({
    ...replyOf(record, turn),
    name: `reply ${first + at}`,
    calls: modelCallsOf(record, turn),
    // A turn may end with no words, as when it waits for an approval.
    isSilent:
      turn.error !== null ||
      (turn.duration_ms !== null && modelCallsOf(record, turn).some((call) => call.stop_reason !== null)),
  }))
  const only = {
    text: record.final_message,
    isReturned: false,
    name: 'its reply',
    calls: record.llm_calls,
    isSilent: false,
  }
  return (replies.length > 0 ? replies : [only]).map(({ text, isReturned, name, calls, isSilent }) => {
    if (text === null && !isSilent) return cannotTell(`${name} is not known. Await the agent, and return its text`)
    const outcome = text === null ? { pass: false, found: () => `${name} is empty` } : content.judge(text, name)
    if (outcome.pass || isReturned) return outcome
    // The agent returned no text, so any of its model's may have reached the user.
    if (hidden(record, 'tool_calls', 'model_calls'))
      return cannotTell(
        `${name} was read from its model calls, and the record may lack some. Return its text from the agent`,
      )
    return calls.some((call) => call.text && content.judge(call.text, name).pass)
      ? cannotTell(`its model wrote that before ${name}, and the user may have seen it. Return the text from the agent`)
      : outcome
  })
}

/** Some reply to the user contains this text or matches this pattern, or is JSON that fits this schema or value. */
export const toHaveSaid: Check = (record, expected) => {
  const content = readContent(expected, 'The expected reply')
  const outcomes = judgeReplies(record, content)
  return {
    ...someOf(outcomes, asClause(gapsOf(record).find(({ kind }) => HIDE_TURNS.includes(kind))), () =>
      foundIn(outcomes),
    ),
    claim: () => `give a reply that ${content.label()}`,
  }
}
