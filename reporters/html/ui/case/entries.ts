// Puts a record's messages, model calls, tool calls and commands in the order that they happened.
import type { LlmCall, RunRecord, Step, ToolCall } from '../../../../src/record/schema.js'
import { readMessages, systemText } from '../../../../src/wire/messages.js'
import { pretty } from '../format.js'

/** One line of the conversation. */
export type TranscriptEntry = { thread: string | null; at: number | null } & (
  | { kind: 'system' | 'user' | 'assistant' | 'result' | 'input' | 'output'; text: string }
  | { kind: 'model'; call: LlmCall; index: number }
  | { kind: 'tool'; call: ToolCall; index: number }
  | { kind: 'command'; step: Step; index: number }
)

const ROLES = { system: 'system', user: 'user', assistant: 'assistant', tool: 'result' } as const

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
    ...messages.map(({ role, text }) => ({ ...place, kind: ROLES[role], text })),
  ]
}

/** A record as a conversation. */
export function entriesOf(record: RunRecord): TranscriptEntry[] {
  const lastCalls = new Map<string | null, LlmCall>()
  const tools = record.tool_calls.map(
    (call, index) => ({ kind: 'tool', call, index, thread: call.thread_id, at: call.started_at_ms }) as const,
  )
  const entries = record.llm_calls.flatMap((call, index): TranscriptEntry[] => {
    const said = newMessages(call, lastCalls.get(call.thread_id))
    lastCalls.set(call.thread_id, call)
    const own = tools.filter((tool) => tool.call.llm_call === index)
    return [...said, { kind: 'model', call, index, thread: call.thread_id, at: call.started_at_ms }, ...own]
  })

  const asked = entries.flatMap((entry) => (entry.kind === 'user' ? entry.text : []))
  const turns = record.turns.length > 0 ? record.turns : [{ input: record.input, started_at_ms: null }]
  const inputs = turns
    .filter(({ input }) => input !== null && !asked.includes(pretty(input)))
    .map(
      ({ input, started_at_ms }): TranscriptEntry => ({
        kind: 'input',
        text: pretty(input),
        thread: null,
        at: started_at_ms ?? -1,
      }),
    )
  const commands = record.steps.map(
    (step, index): TranscriptEntry => ({ kind: 'command', step, index, thread: null, at: step.started_at_ms }),
  )
  const unasked = tools.filter(({ call }) => !record.llm_calls[call.llm_call ?? -1])
  for (const entry of [...commands, ...unasked, ...inputs]) {
    const { at, kind } = entry
    const later =
      at === null
        ? -1
        : entries.findIndex(
            (other) => (other.at ?? -1) > at || (kind === 'input' && other.kind !== kind && (other.at ?? -1) >= at),
          )
    entries.splice(later === -1 ? entries.length : later, 0, entry)
  }

  const output = record.output === null ? record.final_message : pretty(record.output)
  if (output !== null && output !== record.llm_calls.at(-1)?.text)
    entries.push({ kind: 'output', text: output, thread: null, at: null })
  return entries
}
