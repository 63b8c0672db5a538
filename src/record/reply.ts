// What the user was told in a turn. The report's page uses it too, so nothing here imports Node.
import { isObject } from '../json/raw.js'
import type { LlmCall, RunRecord, Turn } from './schema.js'
import { dataOf, dataText, isOpaque } from './stored-data.js'

const REPLY_FIELDS = ['reply', 'answer', 'text', 'message', 'response', 'output', 'content', 'finalOutput']

/** Texts that a returned object holds under a name such as `reply`. */
export function repliesIn(returned: unknown): string[] {
  return REPLY_FIELDS.map((name) => isObject(returned) && returned[name]).flatMap((one) =>
    typeof one === 'string' || typeof one === 'number' ? String(one) : [],
  )
}

/** The agent's reply in one turn. */
export interface TurnReply {
  /** Null if it gave none, or none that is known. */
  text: string | null
  /** False where the agent returned no text, so that its model's last text stands in. */
  isReturned: boolean
}

/** The reply of a turn that made these model calls. */
export function replyIn({ output, restorable, error }: Turn, calls: readonly LlmCall[]): TurnReply {
  if (error) return { text: null, isReturned: true }
  const data = output === null || isOpaque(output) ? undefined : dataOf(output)
  const returned = typeof data === 'string' ? data : repliesIn(data)[0]
  if (returned !== undefined) return { text: returned, isReturned: true }
  const own = calls.filter((call) => call.thread_id === null)
  const said = (own.length > 0 ? own : calls).findLast((call) => call.text && call.error === null)?.text
  if (said) return { text: said, isReturned: false }
  // A model that only asked for a tool, as before an approval, has said nothing.
  const isAnswer = data !== undefined && restorable && calls.length === 0
  return { text: isAnswer ? dataText(data) : null, isReturned: isAnswer }
}

/** The model calls of one of a record's turns. */
export function modelCallsOf({ llm_calls, turns }: RunRecord, turn: Turn): LlmCall[] {
  return turn.llm_calls?.flatMap((index) => llm_calls[index] ?? []) ?? (turns.length === 1 ? llm_calls : [])
}

/** The reply of one of a record's turns. */
export function replyOf(record: RunRecord, turn: Turn): TurnReply {
  return replyIn(turn, modelCallsOf(record, turn))
}
