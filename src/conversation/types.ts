import type { SimulatedUser } from './simulated-user.js'

/** One message of a conversation. The agent's is the text that a person would have read. */
export type HistoryMessage<Message = string> =
  { role: 'user'; content: Message } | { role: 'assistant'; content: string }

/** An agent in a conversation. `history` holds the messages before this one. */
export type ConversationAgent<Message = string> = (
  message: Message,
  options: { history: HistoryMessage<Message>[]; signal: AbortSignal },
) => unknown

/** Gives the user's next message, or null once the user is done. */
export type UserFunction<Message = string> = (
  history: HistoryMessage<Message>[],
) => Message | null | undefined | Promise<Message | null | undefined>

/** Options of `run.converse`. */
export interface ConverseOptions<Message = string> {
  /** The user's messages, a function that gives each, or a `simulatedUser`. */
  user: readonly Message[] | UserFunction<Message> | SimulatedUser
  /** The most turns. A list is played to its end by default, and any other user gets 20. */
  maxTurns?: number
}

/** A conversation that has ended. */
export interface ConversationResult<Message = string> {
  history: HistoryMessage<Message>[]
  /** The `user` was done, or the conversation ran into `maxTurns`. */
  endedBy: 'user' | 'max_turns'
  /** Why a simulated user ended it. */
  reason: string | null
}

/** What a user does next. */
export type UserMove = { message: unknown } | { reason: string | null }
