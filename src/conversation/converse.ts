import { TEST } from '../attempt/actor.js'
import type { Attempt } from '../attempt/attempt.js'
import { inScope, rootScope } from '../attempt/scope.js'
import { replyIn } from '../record/reply.js'
import type { StoredConversation, Turn } from '../record/schema.js'
import { messageOf, toStoredError } from '../record/storable.js'
import { readToEnd } from './read-reply.js'
import type { ConversationAgent, ConversationResult, HistoryMessage, UserMove } from './types.js'
import type { ConversationUser } from './users.js'

/** Runs one turn and records it, as `run.agent` does. */
type TakeTurn = (message: unknown, agent: () => Promise<unknown>) => Promise<unknown>

async function nextMove(
  attempt: Attempt,
  user: ConversationUser,
  history: HistoryMessage<unknown>[],
): Promise<UserMove> {
  try {
    const move = await inScope(rootScope(attempt, TEST), () => user.next(history, attempt.signal))
    if (history.length > 0 || 'message' in move) return move
    throw new Error(
      `The user ended the conversation before the first message, so the agent never ran. ${move.reason ?? ''}`.trim(),
    )
  } catch (cause) {
    if (user.about.user !== 'simulated' || attempt.stopped) throw cause
    const error = new Error(`The simulated user failed before turn ${history.length / 2 + 1}: ${messageOf(cause)}`, {
      cause,
    })
    // It says nothing of the agent, so the case errors even if the test catches this.
    attempt.addFault(Object.assign(error, { name: 'SimulatedUserError' }), TEST)
    throw error
  }
}

/** Lets a user and the agent take turns until one of them, or the limit, ends it. */
export async function converse(
  attempt: Attempt,
  takeTurn: TakeTurn,
  agent: ConversationAgent<unknown>,
  user: ConversationUser,
): Promise<ConversationResult<unknown>> {
  const { draft } = attempt
  const history: HistoryMessage<unknown>[] = []
  // Agents often add to the list that they are given.
  const copy = (): HistoryMessage<unknown>[] => history.map((message) => ({ ...message }))
  const first_turn = draft.turns.length
  if (first_turn === 0 && draft.input_sha256 === null && user.sha256) attempt.set({ input_sha256: user.sha256 })
  const open = { ended_by: null, reason: null, error: null, ended_at_ms: null }
  const at = attempt.add('conversations', { ...user.about, first_turn, turn_count: 0, ...open })
  const end = (ending: Partial<StoredConversation>): void =>
    attempt.update('conversations', at, { ...ending, ended_at_ms: attempt.now() })
  const finish = (
    endedBy: ConversationResult['endedBy'],
    reason: string | null = null,
  ): ConversationResult<unknown> => {
    end({ ended_by: endedBy, reason })
    return { history, endedBy, reason }
  }

  let side: 'user_error' | 'agent_error' = 'user_error'
  try {
    for (let count = 0; count < user.maxTurns; count++) {
      attempt.signal.throwIfAborted()
      side = 'user_error'
      const move = await nextMove(attempt, user, copy())
      if (!('message' in move)) return finish('user', move.reason)
      if (draft.turns.length !== first_turn + count)
        throw new Error(
          'Another turn was taken during this conversation. Await run.converse() before the next, and call no run.agent() inside it.',
        )
      side = 'agent_error'
      const calls = draft.llm_calls.length
      attempt.update('conversations', at, { turn_count: count + 1 })
      await takeTurn(move.message, async () =>
        readToEnd(await agent(move.message, { history: copy(), signal: attempt.signal })),
      )
      const { text } = replyIn(draft.turns[first_turn + count] as Turn, draft.llm_calls.slice(calls))
      history.push({ role: 'user', content: move.message }, { role: 'assistant', content: text ?? '' })
    }
  } catch (error) {
    end({ ended_by: side, reason: messageOf(error), error: toStoredError(error) })
    throw error
  }
  return finish(user.script?.length === user.maxTurns ? 'user' : 'max_turns')
}
