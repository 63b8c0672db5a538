// The three kinds of user, behind one interface.
import { UserError } from '../errors/user-error.js'
import { hashValue } from '../json/hash.js'
import { isObject, tryParse } from '../json/raw.js'
import { checkOptions } from '../options/check.js'
import { COUNT, type OptionRule } from '../options/rules.js'
import type { StoredConversation } from '../record/schema.js'
import { toStorable } from '../record/storable.js'
import { type SimulatedUser, simulateMove } from './simulated-user.js'
import type { HistoryMessage, UserMove } from './types.js'

/** The user's side of a conversation. */
export interface ConversationUser {
  about: Pick<StoredConversation, 'user' | 'goal' | 'persona'>
  maxTurns: number
  /** All of its messages, where they are known ahead. */
  script?: readonly unknown[]
  /** A hash of what defines it, where that is known. A simulated user's own words differ in each run. */
  sha256?: string
  next(history: HistoryMessage<unknown>[], signal: AbortSignal): UserMove | Promise<UserMove>
}

const DEFAULT_MAX_TURNS = 20

/** A spreadsheet's cell holds a list as JSON text. */
const listIn = (user: unknown): unknown => (typeof user === 'string' ? tryParse(user) : user)
const isSimulated = (user: unknown): user is SimulatedUser => isObject(user) && user.kind === 'simulated'
const USER: OptionRule = [
  'a list of messages, a function of the history, or simulatedUser({ model, goal })',
  (user) => typeof user === 'function' || isSimulated(user) || Array.isArray(listIn(user)),
]

/** Checks the options of `run.converse`, and gives the user that they describe. */
export function readUser(options: unknown): ConversationUser {
  checkOptions('run.converse', options, { user: USER, maxTurns: COUNT }, ['user'])
  const { user, maxTurns } = options as { user: unknown; maxTurns?: number }
  const noGoal = { goal: null, persona: null }
  if (isSimulated(user)) {
    const about = { user: 'simulated', goal: user.goal, persona: user.persona ?? null } as const
    return {
      about,
      maxTurns: maxTurns ?? DEFAULT_MAX_TURNS,
      sha256: hashValue(about),
      next: (history, signal) => simulateMove(user, history, signal),
    }
  }
  if (typeof user === 'function') {
    return {
      about: { user: 'function', ...noGoal },
      maxTurns: maxTurns ?? DEFAULT_MAX_TURNS,
      async next(history) {
        const message: unknown = await user(history)
        return message === null || message === undefined ? { reason: null } : { message }
      },
    }
  }
  const script = [...(listIn(user) as unknown[])]
  const hole = script.findIndex((message) => message === null || message === undefined)
  if (script.length === 0) throw new UserError('run.converse: user is an empty list. Give it at least one message.')
  if (hole !== -1) throw new UserError(`run.converse: user[${hole}] must be a message, not ${String(script[hole])}.`)
  return {
    about: { user: 'script', ...noGoal },
    maxTurns: Math.min(maxTurns ?? Infinity, script.length),
    script,
    sha256: hashValue(toStorable(script)),
    next: (history) => ({ message: script[history.length / 2] }),
  }
}
