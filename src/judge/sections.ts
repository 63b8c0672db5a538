// What a model judge is shown of a record. Nothing here may vary between runs, or replay would miss.

import { UserError } from '../errors/user-error.js'
import { answerOf } from '../record/answer.js'
import { gapHiding } from '../record/gaps.js'
import { replyOf } from '../record/reply.js'
import type { Gap, RunRecord, ToolCall, Turn } from '../record/schema.js'
import { dataOf, dataText, isOpaque } from '../record/stored-data.js'
import { isTurnRecord } from '../record/turn-record.js'
import { textIfAny } from '../text/decode.js'
import { asText } from '../text/format.js'
import { readMessages, systemText } from '../wire/messages.js'
import { readRecordedFile } from './files.js'
import type { Include } from './types.js'

/** A part of the data, under its label. It is left out if its text is null. */
export type Section = [label: string, text: string | null]

const MOST_CHARACTERS = 100_000

/** The judge is told of a cut, so that it does not take the part for the whole. */
function capped(text: string): string {
  const over = text.length - MOST_CHARACTERS
  if (over <= 0) return text
  const half = MOST_CHARACTERS / 2
  return `${text.slice(0, half)}\n[${over} characters are not shown]\n${text.slice(-half)}`
}

const textOrNull = (value: unknown): string | null => (value === null || value === undefined ? null : asText(value))

/** Whether the agent left anything to grade: a final message, or files. */
export function hasOutput({ final_message, artifacts, modified_files }: RunRecord): boolean {
  return final_message !== null || artifacts.length + modified_files.length > 0
}

/** What the agent was asked: the record's input, or else what it first told its model. */
export function inputOf(record: RunRecord): string | null {
  const asked = (): string | undefined =>
    readMessages(record.llm_calls[0]?.request_messages ?? []).findLast((message) => message.role === 'user')?.text
  return textOrNull(record.input ?? record.eval_values[0]?.value ?? asked())
}

/** What the agent returned, if that is plain data, or overrules its model's text. */
function returnedValue(record: RunRecord): unknown {
  const { output, turns } = record
  if (output === null || typeof output === 'string' || isOpaque(output)) return undefined
  if (turns.at(-1)?.restorable !== false) return output
  // Most objects that do not survive storing are a framework's results, which would bury the answer.
  const { overruled, text } = answerOf(record)
  return overruled ? text : undefined
}

/** A simulated user's own reason is left out, since a judge would follow its opinion. */
const ENDINGS = {
  user: 'The user ended the conversation.',
  max_turns: 'The conversation was cut off at its limit of turns.',
  agent_error: 'The agent crashed.',
  user_error: 'The test broke the conversation off.',
}

/** All that was said before the last reply, which is the output. Only a message of great length is cut. */
export function conversationOf(record: RunRecord): string | null {
  // For `run.agent` a judge sees the whole value that was returned, and not only its text.
  const said = (turn: Turn): string =>
    record.conversations?.length ? (replyOf(record, turn).text ?? '') : asText(turn.output)
  const earlier = isTurnRecord(record)
    ? record.turn.earlier
    : record.turns.slice(0, -1).map((turn) => ({ input: turn.input, reply: said(turn) }))
  if (earlier.length === 0) return null
  const lines = earlier.map(({ input, reply }) => `User: ${capped(asText(input))}\nAgent: ${capped(reply ?? '')}`)
  return `${lines.join('\n')}\nUser: ${capped(asText(record.turns.at(-1)?.input))}`
}

/** What every model judge sees. */
export function basics(record: RunRecord): Section[] {
  const returned = textOrNull(returnedValue(record))
  const ending = record.conversations?.at(-1)?.ended_by
  return [
    ['input', inputOf(record)],
    ['conversation', conversationOf(record)],
    ['conversation_ending', ending ? ENDINGS[ending] : null],
    ['state_afterwards', Object.keys(record.state ?? {}).length > 0 ? capped(dataText(dataOf(record.state))) : null],
    ['goal', record.goal],
    ['expected', textOrNull(record.expected)],
    ['output', record.final_message ?? '(no text)'],
    ['returned_value', returned === null || returned === record.final_message ? null : capped(returned)],
  ]
}

function step(call: ToolCall, at: number): string {
  const result = call.completed ? `Result: ${capped(asText(call.result_raw))}` : 'No result is recorded.'
  const approval = call.approval ? `Approval: ${call.approval}\n` : ''
  const ending = call.error === null ? result : `Error: ${call.error}`
  return `${at + 1}. ${call.name} ${capped(call.arguments_raw ?? asText(call.arguments_received))}\n${approval}${ending}`
}

/** Whether a record can tell which tools were called. */
export function hasTrajectory(record: RunRecord): boolean {
  return record.tool_calls.length > 0 || record.evidence.includes('tool_calls')
}

/** A judge gives no verdict on calls of which some may be missing. */
export function refuseGap(gap: Gap | undefined): void {
  if (gap) throw new UserError(`The judge reads the agent's calls, and the record may lack some. ${gap.detail}`)
}

function need(has: boolean, what: string): void {
  if (!has) throw new UserError(`The judge includes ${what}, which this record does not hold.`)
}

function fileText(record: RunRecord, path: string): string {
  const bytes = readRecordedFile(record, path)
  return capped(textIfAny(bytes) ?? `(${bytes.length} bytes that are not text)`)
}

const orNone = (label: string, texts: string[]): Section[] =>
  (texts.length > 0 ? texts : ['(none)']).map((text) => [label, text])

/** What each `include` adds. Evidence that the record's source cannot give is an error, not an empty list. */
export const SECTIONS: Record<Include, (record: RunRecord) => Section[]> = {
  trajectory(record) {
    need(hasTrajectory(record), 'the tool calls')
    refuseGap(gapHiding(record, ['tool_calls']))
    return [['trajectory', record.tool_calls.map(step).join('\n\n') || 'No tool was called.']]
  },
  files(record) {
    need(record.artifacts.length > 0 || record.evidence.includes('files'), "a workspace's files")
    const files = record.artifacts.map(({ path }) => `Path: ${path}\n\n${fileText(record, path)}`)
    return orNone('file', files)
  },
  edits(record) {
    need(record.modified_files.length > 0 || record.evidence.includes('files'), "a workspace's edits")
    const edits = record.modified_files.map(
      ({ path, change, diff }) => `Path: ${path} (${change})\n\n${capped(diff ?? '')}`,
    )
    return orNone('edit', edits)
  },
  annotations: (record) => [['annotations', textOrNull(record.annotations)]],
  logs(record) {
    need(record.steps.length > 0, "a command's logs")
    return record.steps.flatMap(({ exit_code, signal, stdout, stderr }): Section[] => [
      ['exit_code', String(exit_code ?? signal ?? 'unknown')],
      ['stdout', stdout && capped(stdout)],
      ['stderr', stderr && capped(stderr)],
    ])
  },
}

/** Everything that the agent was given to go on: its system prompts, the messages it was sent, and tool results. */
export function sourcesOf(record: RunRecord): string[] {
  const sent = record.llm_calls.flatMap((call) => [
    systemText(call.system),
    ...readMessages(call.request_messages ?? []).map(({ role, text }) => (role === 'assistant' ? null : text)),
  ])
  const unsent = record.tool_calls.filter((call) => call.completed && call.result_seen_by === null)
  const texts = [...sent, ...unsent.map((call) => textOrNull(call.result_raw))]
  return [...new Set(texts)].flatMap((text) => (text && text !== inputOf(record) ? capped(text) : []))
}
