// Puts a record's messages, model calls, tool calls and commands in the order that they happened, turn by turn.
import { replyOf } from '../../../../src/record/reply.js'
import type {
  Approval,
  Handoff,
  LlmCall,
  RunRecord,
  Step,
  StoredConversation,
  ToolCall,
  Turn,
} from '../../../../src/record/schema.js'
import { placeCalls, turnFinder } from '../../../../src/record/turn-calls.js'
import { readMessages, systemText } from '../../../../src/wire/messages.js'
import { pretty } from '../format.js'

/** One line of the conversation. */
export type TranscriptEntry = { thread: string | null; at: number | null } & (
  | { kind: 'system' | 'user' | 'assistant' | 'result' | 'input' | 'output' | 'reply' | 'error'; text: string }
  | { kind: 'model'; call: LlmCall; index: number }
  | { kind: 'tool'; call: ToolCall; index: number; answeredInTurn?: number }
  | { kind: 'command'; step: Step; index: number }
  | { kind: 'turn'; turn?: Turn; index: number }
  | { kind: 'start' | 'end'; conversation: StoredConversation }
  | { kind: 'approval'; approval: Approval; isAnswer: boolean }
  | { kind: 'handoff'; handoff: Handoff }
)

const ROLES = { system: 'system', user: 'user', assistant: 'assistant', tool: 'result' } as const
const UNTIMED = { thread: null, at: null }

/** What a request adds to the one before it in its thread. Replies and results are shown with their own calls. */
function newMessages(call: LlmCall, last: LlmCall | undefined): TranscriptEntry[] {
  const place = { thread: call.thread_id, at: call.started_at_ms }
  const [now, before] = [call.request_messages ?? [], last?.request_messages ?? []]
  const system = systemText(call.system)
  const opening = (messages: unknown[]) => readMessages(messages.slice(0, 1))[0]?.text
  const continues = before.length > 0 && now.length > before.length && opening(now) === opening(before)
  const messages = continues
    ? readMessages(now.slice(before.length)).filter(({ role }) => role === 'user' || role === 'system')
    : readMessages(now)
  return [
    ...(system !== null && system !== systemText(last?.system)
      ? [{ ...place, kind: 'system', text: system } as const]
      : []),
    // Some protocols hold the system prompt among the messages.
    ...messages
      .filter(({ role, text }) => role !== 'system' || !system?.includes(text))
      .map(({ role, text }) => ({ ...place, kind: ROLES[role], text })),
  ]
}

const toolsOf = ({ tool_calls }: RunRecord) =>
  tool_calls.map(
    (call, index) => ({ kind: 'tool', call, index, thread: call.thread_id, at: call.started_at_ms }) as const,
  )

/** A function from model calls to their entries, each between its new messages and the tools that it asked for. */
function callReader(record: RunRecord): (indexes: number[]) => TranscriptEntry[] {
  const lastCalls = new Map<string | null, LlmCall>()
  const tools = toolsOf(record)
  return (indexes) =>
    indexes.flatMap((index): TranscriptEntry[] => {
      const call = record.llm_calls[index]
      if (!call) return []
      const said = newMessages(call, lastCalls.get(call.thread_id))
      lastCalls.set(call.thread_id, call)
      const own = tools.filter((tool) => tool.call.llm_call === index)
      return [...said, { kind: 'model', call, index, thread: call.thread_id, at: call.started_at_ms }, ...own]
    })
}

/** What no model call brings with it, and only the clock can place. */
function eventsOf(record: RunRecord): TranscriptEntry[] {
  const timed = (at: number | null) => ({ thread: null, at })
  return [
    ...record.steps.map((step, index) => ({ kind: 'command', step, index, ...timed(step.started_at_ms) }) as const),
    ...toolsOf(record).filter(({ call }) => !record.llm_calls[call.llm_call ?? -1]),
    ...record.handoffs.map((handoff) => ({ kind: 'handoff', handoff, ...timed(handoff.at_ms) }) as const),
    ...record.approvals.flatMap((approval): TranscriptEntry[] => {
      const asked = { kind: 'approval', approval, isAnswer: false, ...timed(approval.asked_at_ms) } as const
      const answered = { ...asked, isAnswer: true, at: approval.answered_at_ms }
      return approval.status === 'asked' ? [asked] : asked.at === null ? [answered] : [asked, answered]
    }),
  ]
}

/** Puts each event before the first message or model call that came after it. */
function merged(entries: TranscriptEntry[], events: TranscriptEntry[]): TranscriptEntry[] {
  for (const event of events) {
    const { at, kind } = event
    // A call that waits for approval starts after the question, but belongs with the model call that asked for it.
    const isLater = (other: TranscriptEntry): boolean =>
      at !== null && (other.at ?? -1) > at && !(kind === 'approval' && other.kind === 'tool')
    const later = entries.findIndex(isLater)
    entries.splice(later === -1 ? entries.length : later, 0, event)
  }
  return entries
}

function oneTurn(record: RunRecord): TranscriptEntry[] {
  const entries = merged(callReader(record)([...record.llm_calls.keys()]), eventsOf(record))
  const { input, started_at_ms: at } = record.turns[0] ?? { input: record.input, started_at_ms: -1 }
  if (input !== null && !entries.some((entry) => entry.kind === 'user' && entry.text === pretty(input))) {
    const later = entries.findIndex((entry) => (entry.at ?? -1) >= at)
    entries.splice(later === -1 ? entries.length : later, 0, { kind: 'input', text: pretty(input), thread: null, at })
  }
  const output = record.output === null ? record.final_message : pretty(record.output)
  if (output !== null && output !== record.llm_calls.at(-1)?.text)
    entries.push({ kind: 'output', text: output, ...UNTIMED })
  return entries
}

/** A turn from its message to its reply. `shown` holds the texts of earlier turns, which its history repeats. */
function turnBody(record: RunRecord, turn: Turn, work: TranscriptEntry[], shown: Set<string>): TranscriptEntry[] {
  const input = turn.input === null ? null : pretty(turn.input)
  const firstCall = work.findIndex(({ kind }) => kind === 'model')
  const isFirst = shown.size === 0
  const isRepeat = (entry: TranscriptEntry): boolean =>
    'text' in entry && (entry.text === input || shown.has(entry.text) || (entry.kind === 'result' && !isFirst))
  const entries = work.filter((entry, at) => at >= firstCall || !isRepeat(entry))
  if (input !== null) {
    const kind = typeof turn.input === 'string' ? 'user' : 'input'
    entries.splice(entries[0]?.kind === 'system' ? 1 : 0, 0, { kind, text: input, ...UNTIMED })
  }
  const reply = replyOf(record, turn).text
  const lastCall = entries.findLast((entry) => entry.kind === 'model')?.call
  if (turn.error) entries.push({ kind: 'error', text: `${turn.error.name}: ${turn.error.message}`, ...UNTIMED })
  else if (reply !== null && reply !== lastCall?.text) entries.push({ kind: 'reply', text: reply, ...UNTIMED })
  for (const entry of entries)
    shown.add('text' in entry ? entry.text : (entry.kind === 'model' && entry.call.text) || '')
  return entries
}

function turnByTurn(record: RunRecord): TranscriptEntry[] {
  const turns = placeCalls(record)
  const [turnsAt, read, shown] = [turnFinder(turns), callReader(record), new Set<string>()]
  const [BEFORE, UNKNOWN] = [-1, turns.length]
  const placeOf = (at: number | null, list?: 'llm_calls' | 'tool_calls', index = 0): number => {
    const stated = list ? turns.findIndex((turn) => turn[list]?.includes(index)) : -1
    const possible = stated === -1 ? turnsAt(at) : [stated]
    return possible.length > 1 ? UNKNOWN : (possible[0] ?? BEFORE)
  }
  const callPlaces = record.llm_calls.map((call, index) => placeOf(call.started_at_ms, 'llm_calls', index))
  const events = eventsOf(record)
  const eventPlaces = events.map((one) =>
    one.kind === 'tool' ? placeOf(one.at, 'tool_calls', one.index) : placeOf(one.at),
  )
  const workOf = (place: number): TranscriptEntry[] =>
    merged(
      read([...callPlaces.keys()].filter((index) => callPlaces[index] === place)),
      events.filter((_, index) => eventPlaces[index] === place),
    )
  /** A call stands where it was asked for, but one that waits for approval is answered in a later turn. */
  const withLateAnswer = (entry: TranscriptEntry, index: number): TranscriptEntry => {
    const place = entry.kind === 'tool' && entry.call.completed ? placeOf(entry.at) : index
    return entry.kind === 'tool' && place > index && place < UNKNOWN ? { ...entry, answeredInTurn: place + 1 } : entry
  }
  const marks = (kind: 'start' | 'end', fits: (one: StoredConversation) => boolean) =>
    record.conversations.filter(fits).map((conversation) => ({ kind, conversation, ...UNTIMED }))
  /** Conversations that ended before their first turn. */
  const empty = (index: number): TranscriptEntry[] =>
    record.conversations
      .filter((one) => one.turn_count === 0 && one.first_turn === index)
      .flatMap((conversation) => (['start', 'end'] as const).map((kind) => ({ kind, conversation, ...UNTIMED })))
  const entries = [
    ...workOf(BEFORE),
    ...turns.flatMap((turn, index): TranscriptEntry[] => [
      ...empty(index),
      ...marks('start', (one) => one.turn_count > 0 && one.first_turn === index),
      { kind: 'turn', turn, index, ...UNTIMED },
      ...turnBody(record, turn, workOf(index), shown).map((entry) => withLateAnswer(entry, index)),
      ...marks('end', (one) => one.turn_count > 0 && one.first_turn + one.turn_count - 1 === index),
    ]),
    ...empty(turns.length),
  ]
  const unplaced = workOf(UNKNOWN)
  if (unplaced.length > 0) entries.push({ kind: 'turn', index: UNKNOWN, ...UNTIMED }, ...unplaced)
  return entries
}

/** A record as a conversation. With one turn, it has no headings. */
export function entriesOf(record: RunRecord): TranscriptEntry[] {
  return record.turns.length > 1 || record.conversations.length > 0 ? turnByTurn(record) : oneTurn(record)
}
