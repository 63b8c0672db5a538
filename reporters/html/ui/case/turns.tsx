// The lines of a conversation that are about its course: turns, the user who was played, approvals and handoffs.
import type { JSX } from 'preact'
import { costOf } from '../../../../src/record/metrics.js'
import type { Approval, RunRecord, StoredConversation, Turn } from '../../../../src/record/schema.js'
import { dollars, duration, oneLine, plural } from '../../../../src/text/format.js'
import { dotted, pretty } from '../format.js'
import { Facts, Fold, Mark } from '../parts.js'
import { Text } from '../text.js'

const USERS: Record<StoredConversation['user'], string> = {
  script: "The user's messages are a list in the test.",
  function: 'A function in the test plays the user.',
  simulated: 'A model plays the user.',
}

const ENDINGS: Record<NonNullable<StoredConversation['ended_by']>, string> = {
  user: 'The user was done',
  max_turns: 'It was cut off at maxTurns',
  agent_error: 'The agent threw an error',
  user_error: 'The code or model that plays the user failed',
}

/** How each state of an approval is named. */
export const APPROVALS: Record<Approval['status'], string> = {
  asked: 'Awaits approval',
  granted: 'Approved',
  rejected: 'Rejected',
  answered: 'Answered',
}

/** The line over a turn, with what the turn used. Without a turn, it is over the calls that fit several. */
export function TurnHead({ record, turn, index }: { record: RunRecord; turn?: Turn; index: number }): JSX.Element {
  const calls = turn?.llm_calls?.flatMap((at) => record.llm_calls[at] ?? []) ?? []
  const cost = costOf(calls)
  const facts = turn
    ? dotted(
        calls.length > 0 && plural(calls.length, 'model call'),
        !!turn.tool_calls?.length && plural(turn.tool_calls.length, 'tool call'),
        turn.duration_ms === null ? 'never ended' : duration(turn.duration_ms),
        cost !== null && dollars(cost),
      )
    : 'The record does not say which turn these belong to'
  return (
    <>
      <h3>{turn ? `Turn ${index + 1}` : 'Unknown turn'}</h3>
      <span class="note">{facts}</span>
    </>
  )
}

/** Who plays the user, and with what instructions. */
export function Opening({ conversation: { user, goal, persona } }: { conversation: StoredConversation }): JSX.Element {
  return (
    <>
      <p class="note">{USERS[user]}</p>
      <Facts
        pairs={[
          ['Goal', goal && <Text limit={400} text={goal} />],
          ['Persona', persona && <Text limit={400} text={persona} />],
        ]}
      />
    </>
  )
}

/** How a conversation ended. */
export function Ending({ conversation }: { conversation: StoredConversation }): JSX.Element {
  const { ended_by, reason, first_turn, turn_count } = conversation
  // The agent's error stands just above, in its turn.
  const isAgents = ended_by === 'agent_error'
  const when = isAgents ? `in turn ${first_turn + turn_count}` : `after ${plural(turn_count, 'turn')}`
  const text = `${ended_by ? ENDINGS[ended_by] : 'It was stopped'} ${when}.`
  return (
    <>
      {ended_by === 'user' ? <p>{text}</p> : <Mark verdict="ERROR">{text}</Mark>}
      {reason && !isAgents && (
        <div class="note">
          <Text limit={400} text={reason} />
        </div>
      )}
    </>
  )
}

/** A request for approval, or its answer. */
export function ApprovalLine({ approval, isAnswer }: { approval: Approval; isAnswer: boolean }): JSX.Element {
  const { name, status, request, response } = approval
  const shown = isAnswer ? response : request
  return (
    <>
      <p>
        {isAnswer ? <b>{APPROVALS[status]}</b> : 'The agent paused to ask'}
        {name !== null && (
          <>
            {isAnswer ? ': ' : ' about '}
            <span class="mono">{oneLine(name)}</span>
          </>
        )}
        {status === 'asked' && <span class="note">, and got no answer</span>}
      </p>
      {shown !== null && (
        <Fold title={isAnswer ? 'The answer' : 'The request'}>{() => <Text code text={pretty(shown)} />}</Fold>
      )}
    </>
  )
}
