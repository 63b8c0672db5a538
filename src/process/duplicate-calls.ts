// A command can show one call twice: on the wire and in its trace, or in its stdout and in its spans.
import { matchUp } from '../record/match-up.js'
import { isSameModel } from '../record/metrics.js'
import type { LlmCall, ToolCall } from '../record/schema.js'

/** Finds for each of `shown` the index in `known` of the same call. Ids decide, and then order among those `alike`. */
function twinFinder<Call>(id: keyof Call, alike: (shown: Call, known: Call) => boolean) {
  return (shown: readonly Call[], known: ReadonlyMap<number, Call>, whole: boolean): (number | undefined)[] =>
    matchUp(
      shown,
      [...known],
      (call, others) => others.find(([, other]) => call[id] !== null && call[id] === other[id]),
      (call, others) => others.find(([, other]) => whole && alike(call, other)),
    ).map((twin) => twin?.[0])
}

/** The twin of each model call. Until both lists are `whole`, only an id is trusted. */
export const duplicateModelCalls = twinFinder<LlmCall>(
  'response_id',
  (call, other) =>
    (call.error === null) === (other.error === null) &&
    (call.model === null || other.model === null || isSameModel(call.model, other.model)),
)

/** The twin of each tool call. */
export const duplicateToolCalls = twinFinder<ToolCall>('call_id', (call, other) => call.name === other.name)
