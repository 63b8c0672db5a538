// Joins the handlers that ran to the calls that the model asked for. Order alone cannot: a call that
// validation rejected skips its handler, and async validation reorders the rest.
// Nor can `matchUp`, which serves the first who asks: here the best fit of all goes first, and a tie stays in doubt.

import { isObject, parsedIfJson } from '../json/raw.js'
import { asText } from '../text/format.js'
import { blankToolCall } from './blank.js'
import type { ToolCall } from './schema.js'

/** A call that a reply asked for. It is `withdrawn` if that reply broke off and a retry replaced it. */
export type AskedCall = ToolCall & { withdrawn?: true }

/** One execution of a tool's handler. */
export interface HandlerRun {
  name: string
  /** The call's id, where the framework passes it on. */
  call_id: string | null
  arguments: unknown
  /** False where `arguments` is only what was sent towards the handler, as to an MCP server. */
  observed: boolean
  result: unknown
  error: string | null
  started_at_ms: number
  duration_ms: number | null
  thread_id: string | null
  /** It stopped to ask a person, and runs again from its start once they have answered. */
  paused?: true
  /** How many tool calls had been asked for, and how many model calls begun, when it started. */
  tool_calls_before: number
  llm_calls_before: number
  /** Where its answer came from, if not from the handler. */
  answered_by?: ToolCall['answered_by']
}

const loosely = (value: unknown): string => {
  const text = asText(value).trim().toLowerCase()
  return text !== '' && Number.isFinite(Number(text)) ? String(Number(text)) : text
}

/** From 0 to 1: how much of what was sent arrived, allowing for coercion. */
function likeness(sent: unknown, received: unknown): number {
  if (typeof sent !== 'object' || sent === null || typeof received !== 'object' || received === null) {
    const unwrapped = isObject(received) && received.$type !== undefined ? received.value : received
    return loosely(sent) === loosely(unwrapped) ? 1 : 0
  }
  const theirs = new Map(Object.entries(received))
  const ours = Object.entries(sent)
  const shared = ours.reduce(
    (sum, [key, value]) => sum + (theirs.has(key) ? 0.1 + 0.9 * likeness(value, theirs.get(key)) : 0),
    0,
  )
  return (shared + 0.01) / (Math.max(ours.length, theirs.size) + 0.01)
}

const leavesOf = (value: unknown): string[] =>
  typeof value === 'object' && value !== null ? Object.values(value).flatMap(leavesOf) : [loosely(value)]

/** From 0 to 1: how many values arrived under any key, as when a loop renames or unpacks the arguments. */
function sharedValues(sent: unknown, received: unknown): number {
  const [ours, theirs] = [new Set(leavesOf(sent)), new Set(leavesOf(received))]
  return [...theirs].filter((leaf) => ours.has(leaf)).length / Math.max(theirs.size, 1)
}

function fit(run: HandlerRun, call: ToolCall, someWereRejected: boolean): number {
  const answered = call.result_seen_by !== null
  return (
    (run.call_id !== null && run.call_id === call.call_id ? 1000 : 0) +
    100 * likeness(call.arguments_parsed, run.arguments) +
    50 * sharedValues(call.arguments_parsed, run.arguments) +
    (answered && run.error === null && asText(parsedIfJson(call.result_sent)) === asText(run.result) ? 200 : 0) +
    (answered && call.error !== null && run.error === null ? -20 : 0) +
    (run.thread_id === call.thread_id ? 10 : 0) +
    // With as many runs as calls, `"42"` and `42` both arrived as 42, and order is the better guide.
    (someWereRejected && asText(call.arguments_parsed) === asText(run.arguments) ? 1 : 0)
  )
}

function candidatesFor(run: HandlerRun, calls: readonly AskedCall[]): ToolCall[] {
  const waiting = calls
    .slice(0, run.tool_calls_before)
    .filter((call) => call.answered_by !== 'provider')
    .filter((call) => !call.withdrawn && (call.result_seen_by === null || call.result_seen_by >= run.llm_calls_before))
  const sameId = waiting.filter((call) => run.call_id !== null && call.call_id === run.call_id)
  const named = (sameId.length > 0 ? sameId : waiting).filter((call) => call.name === run.name)
  if (named.length > 0) return named
  // Frameworks offer an MCP server's tools under a prefix, and with `-` and `.` replaced.
  const plain = (name: string): string => name.replace(/\W/g, '_')
  return sameId.length > 0 ? sameId : waiting.filter((call) => `_${plain(call.name)}`.endsWith(`_${plain(run.name)}`))
}

type RetriedRun = HandlerRun & { earlier_errors?: string[] }

/** An agent that calls a handler again after it threw is still answering one call, unless the model asked for more. */
function foldRetries(calls: readonly AskedCall[], runs: readonly HandlerRun[]): readonly RetriedRun[] {
  if (runs.every((run) => run.error === null)) return runs
  const folded: RetriedRun[] = []
  for (const run of runs) {
    const siblings = folded.filter(
      (other) => other.name === run.name && other.llm_calls_before === run.llm_calls_before,
    )
    const twins = siblings.filter(
      (other) => other.call_id === run.call_id && asText(other.arguments) === asText(run.arguments),
    )
    const failed = twins.findLast(
      ({ error, started_at_ms, duration_ms }) =>
        error !== null && started_at_ms + (duration_ms ?? 0) <= run.started_at_ms + 0.01,
    )
    const candidates = failed ? candidatesFor(run, calls) : []
    const best = Math.max(...candidates.map((call) => likeness(call.arguments_parsed, run.arguments)))
    const askedFor = candidates.filter((call) => likeness(call.arguments_parsed, run.arguments) === best).length
    if (!failed || askedFor === 0 || askedFor > twins.length) {
      folded.push(run)
      continue
    }
    folded[folded.indexOf(failed)] = {
      ...run,
      started_at_ms: failed.started_at_ms,
      duration_ms: run.duration_ms === null ? null : run.started_at_ms + run.duration_ms - failed.started_at_ms,
      earlier_errors: [...(failed.earlier_errors ?? []), failed.error ?? ''],
    }
  }
  return folded
}

function withRun(call: ToolCall, run: RetriedRun): ToolCall {
  const ended = run.duration_ms !== null
  return {
    ...call,
    arguments_received: run.observed ? run.arguments : null,
    handler_observed: run.observed,
    answered_by: run.answered_by ?? 'handler',
    result_raw: ended ? run.result : call.result_raw,
    completed: ended || call.completed,
    error: run.error ?? call.error,
    earlier_errors: run.earlier_errors ?? [],
    started_at_ms: run.started_at_ms,
    duration_ms: run.duration_ms,
  }
}

/** The calls in emission order, each with its handler's run. A run that no call asked for gets an entry of its own. */
export function pairHandlers(calls: readonly AskedCall[], given: readonly HandlerRun[]): ToolCall[] {
  // The wait for an answer is no error of the handler's, and none of its time.
  const isResumed = (run: HandlerRun, at: number): boolean =>
    given.some((other, later) => later > at && other.name === run.name && other.call_id === run.call_id)
  const runs = foldRetries(
    calls,
    given.filter((run, at) => !(run.paused && isResumed(run, at))),
  )
  const options = runs.map((run) => ({ run, candidates: candidatesFor(run, calls) }))
  const suitors = new Map<ToolCall, number>()
  for (const call of options.flatMap((option) => option.candidates)) suitors.set(call, (suitors.get(call) ?? 0) + 1)
  const pairs = options.flatMap(({ run, candidates }) =>
    candidates.map((call) => {
      const rivals = suitors.get(call) ?? 0
      const score = candidates.length === 1 && rivals === 1 ? 0 : fit(run, call, candidates.length > rivals)
      return { run, call, score }
    }),
  )
  // Among equals the newest reply wins, then emission order.
  pairs.sort((a, b) => b.score - a.score || (b.call.llm_call ?? 0) - (a.call.llm_call ?? 0))

  const runOf = new Map<ToolCall, HandlerRun>()
  const unpaired = new Set(runs)
  const inDoubt = new Set<ToolCall>()
  for (const { run, call, score } of pairs) {
    if (runOf.has(call) || !unpaired.delete(run)) continue
    const tied = pairs
      .filter((other) => other.run === run && other.score === score && other.call.llm_call === call.llm_call)
      .flatMap((other) => (runOf.has(other.call) ? [] : other.call))
    // Order may choose only among calls that asked for the same.
    if (tied.every((other) => other === call || likeness(other.arguments_parsed, call.arguments_parsed) > 0.999))
      runOf.set(call, run)
    else if (run.error !== null || run.duration_ms === null) for (const other of tied) inDoubt.add(other)
  }

  const paired = calls.map((call): AskedCall => {
    const run = runOf.get(call)
    // One of these did not end well, and it is not known which.
    return run ? withRun(call, run) : inDoubt.has(call) ? { ...call, completed: false } : call
  })
  for (const run of [...unpaired].reverse()) {
    const unasked = blankToolCall({ name: run.name, call_id: run.call_id, thread_id: run.thread_id })
    paired.splice(run.tool_calls_before, 0, withRun(unasked, run))
  }
  return paired.filter((call) => !call.withdrawn)
}
