// A command can show one call twice: on the wire and in its trace, or in its stdout and in its spans.
import { matchUp } from '../record/match-up.js'
import { isSameModel } from '../record/metrics.js'
import type { LlmCall, ToolCall } from '../record/schema.js'

/** For each of `shown`, the index in `known` of the same call. Ids decide, and then order among those `alike`. */
function pair<Call>(
  shown: readonly Call[],
  known: ReadonlyMap<number, Call>,
  idOf: (call: Call) => string | null,
  alike: ((shown: Call, known: Call) => boolean) | undefined,
): (number | undefined)[] {
  type PlacedCall = [number, Call]
  const sameId = (call: Call, [, other]: PlacedCall): boolean => idOf(call) !== null && idOf(call) === idOf(other)
  const tests = alike ? [sameId, (call: Call, [, other]: PlacedCall) => alike(call, other)] : [sameId]
  return matchUp(shown, [...known], tests).map((twin) => twin?.[0])
}

/** The twin of each model call. Until both lists are `whole`, only an id is trusted. */
export function duplicateModelCalls(
  shown: readonly LlmCall[],
  known: ReadonlyMap<number, LlmCall>,
  whole: boolean,
): (number | undefined)[] {
  const alike = (call: LlmCall, other: LlmCall): boolean =>
    (call.error === null) === (other.error === null) &&
    (call.model === null || other.model === null || isSameModel(call.model, other.model))
  return pair(shown, known, (call) => call.response_id, whole ? alike : undefined)
}

/** The twin of each tool call. */
export function duplicateToolCalls(
  shown: readonly ToolCall[],
  known: ReadonlyMap<number, ToolCall>,
  whole: boolean,
): (number | undefined)[] {
  return pair(shown, known, (call) => call.call_id, whole ? (call, other) => call.name === other.name : undefined)
}
