import { exactValue, tryParse } from '../../src/json/raw.js'
import type { RunRecord, ToolCall } from '../../src/record/schema.js'
import { fromStorable } from '../../src/record/storable.js'
import { oneLine, plural } from '../../src/text/format.js'
import { type Names, readOptions, refuse } from './arguments.js'
import { equals } from './equals.js'
import { toolCallGap } from './evidence.js'
import { cannotTell, everyOf, foundIn, type Outcome, someOf } from './finding.js'
import { type ArgPath, showPath } from './path.js'

/** Which of a tool's calls an assertion is about: any, all, or one by its index among them (-1 is the last). */
export type WhichCall = 'some' | 'every' | number

/** The calls of some tools, in emission order. */
export function callsOf(record: RunRecord, names: Names): ToolCall[] {
  return record.tool_calls.filter((call) => names.has(call.name))
}

/** The calls of the agent's own tools. A tool that the provider runs counts in a list or a total only if it is `named`. */
export function ownCalls(record: RunRecord, named: Names[] = []): ToolCall[] {
  return record.tool_calls.filter(
    (call) => call.answered_by !== 'provider' || named.some((names) => names.has(call.name)),
  )
}

/** `call 2`, as the table of calls numbers it. */
export function labelOf(record: RunRecord, call: ToolCall): string {
  return `call ${record.tool_calls.indexOf(call) + 1}`
}

/** `call 2 (issue_refund)`. */
export function titleOf(record: RunRecord, call: ToolCall): string {
  return `${labelOf(record, call)} (${oneLine(call.name, 80)})`
}

/** The arguments that the model sent, or failing that the handler saw. Text that is not JSON stays text. */
export function argumentsOf(call: ToolCall): unknown {
  const raw = call.arguments_raw
  if (raw === null) return call.handler_observed ? fromStorable(call.arguments_received) : undefined
  if (call.arguments_parsed === null) return tryParse(raw) === null ? null : raw
  return /\d{16}/.test(raw) && tryParse(raw) !== undefined ? exactValue(raw) : call.arguments_parsed
}

/** Whether a call's arguments equal `expected`; null if they were not recorded. */
export function hasArguments(call: ToolCall, expected: unknown): boolean | null {
  if (expected === undefined) return true
  return call.arguments_raw === null && !call.handler_observed ? null : equals(argumentsOf(call), expected)
}

/** Whether a call never reached its handler: other calls show that the tool's handler is observed. */
export function skippedHandler(record: RunRecord, call: ToolCall): boolean {
  return !call.handler_observed && record.tool_calls.some((other) => other.name === call.name && other.handler_observed)
}

/** Whether the model had the result of `earlier` when it asked for `later`; null if the record does not say. */
export function hadResult(record: RunRecord, earlier: ToolCall, later: ToolCall): boolean | null {
  if (later.llm_call === null) return null
  if (earlier.result_seen_by !== null) return earlier.result_seen_by <= later.llm_call
  if (earlier.llm_call !== null && earlier.llm_call >= later.llm_call) return false
  return record.llm_calls[later.llm_call]?.request_messages && earlier.llm_call !== null ? false : null
}

/** Reads the `{ call }` option. */
export function readWhich(options: unknown, fallback: WhichCall): WhichCall {
  const { call = fallback } = readOptions(options, ['call'])
  if (call === 'some' || call === 'every' || Number.isInteger(call)) return call as WhichCall
  return refuse('call', '"some", "every" or an index', call)
}

/** `issue_refund`, `every call of issue_refund` or `issue_refund (index 1)`. */
export function showWhich(names: Names, which: WhichCall): string {
  if (typeof which === 'number') return `${names.label()} (index ${which})`
  return which === 'every' ? `every call of ${names.label()}` : names.label()
}

/** An outcome for one call is about its tool, and within that about the argument that it names, or else `path`. */
function aboutItsTool(judge: (call: ToolCall) => Outcome, path?: ArgPath): (call: ToolCall) => Outcome {
  return (call) => {
    const outcome = judge(call)
    const argument = outcome.about ?? (path?.length ? showPath(path) : undefined)
    const place = argument?.replace(/\[\d+\]|\.\d+(?!\w)/g, '[]')
    return { ...outcome, about: place ? `${call.name}.${place}` : call.name }
  }
}

/** Judges the chosen calls of a tool. It never holds for a tool that was not called. */
export function judgeCalls(
  record: RunRecord,
  names: Names,
  which: WhichCall,
  judgeOne: (call: ToolCall) => Outcome,
  path?: ArgPath,
): Outcome {
  const calls = callsOf(record, names)
  const judge = aboutItsTool(judgeOne, path)
  if (calls.length === 0) {
    const never = `${names.label()} was never called`
    return { ...someOf([], toolCallGap(record), () => never), about: never }
  }
  if (typeof which !== 'number') {
    const outcomes = calls.map(judge)
    return (which === 'some' ? someOf : everyOf)(outcomes, toolCallGap(record), () => foundIn(outcomes))
  }
  const call = calls.at(which)
  const gap = toolCallGap(record, which >= 0 ? call?.llm_call : null)
  if (gap) return cannotTell(gap)
  return call
    ? judge(call)
    : { pass: false, found: () => `it was called only ${plural(calls.length, 'time')}`, about: names.label() }
}

/** Judges every call, or every call of some tools. A named tool that was never called leaves nothing to go by. */
export function judgeAll(record: RunRecord, names: Names | undefined, judge: (call: ToolCall) => Outcome): Outcome {
  const calls = names ? callsOf(record, names) : record.tool_calls
  const gap = toolCallGap(record) ?? (names && calls.length === 0 ? `${names.label()} was never called` : undefined)
  return everyOf(calls.map(aboutItsTool(judge)), gap, () => `that holds for its ${plural(calls.length, 'call')}`)
}
