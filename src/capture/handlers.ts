import { types } from 'node:util'
import { messageOf, toStorable } from '../record/storable.js'
import { rounded } from './clock.js'
import { currentScope, inScope } from './scope.js'

/** A handler that is about to run. */
export interface HandlerStart {
  name: string
  arguments: unknown
  /** The tool call's id, where the framework passes it on. */
  callId?: string | null
  /** `tool` is the user's own wrapper, `framework` a hook of ours, and `client` a call to a handler elsewhere. */
  by: 'tool' | 'framework' | 'client'
  /** The error that a result stands for, where a tool reports errors without throwing. */
  errorOf?: (result: unknown) => string | null
}

/** Calls `onEnd` once `fn`'s result, promise or async generator has ended, and returns what `fn` gave. */
export function whenDone<Result>(
  fn: () => Result,
  onEnd: (ending: { result: unknown } | { error: unknown }) => void,
): Result {
  let result: Result
  try {
    result = fn()
  } catch (error) {
    onEnd({ error })
    throw error
  }
  if (types.isPromise(result)) {
    // The derived promise is returned, so a rejection that nobody handles is still reported as such.
    const derived = result.then(
      (value) => {
        onEnd({ result: value })
        return value
      },
      (error) => {
        onEnd({ error })
        throw error
      },
    )
    return (
      Object.getPrototypeOf(result) === Promise.prototype && Object.keys(result).length === 0
        ? derived
        : keep(result, derived)
    ) as Result
  }
  if (types.isGeneratorObject(result) && Symbol.asyncIterator in result) {
    return follow(result as unknown as AsyncGenerator, onEnd) as Result
  }
  onEnd({ result })
  return result
}

/** A promise with methods of its own, such as an SDK's, goes back as it is. */
function keep<Own>(own: Own, derived: Promise<unknown>): Own {
  derived.catch(() => {})
  return own
}

/** A streaming tool's result is the last value that it yields. */
async function* follow(
  steps: AsyncGenerator,
  onEnd: (ending: { result: unknown } | { error: unknown }) => void,
): AsyncGenerator {
  let ending: { result: unknown } | { error: unknown } = { result: undefined }
  try {
    for await (const result of steps) {
      ending = { result }
      yield result
    }
  } catch (error) {
    ending = { error }
    throw error
  } finally {
    onEnd(ending)
  }
}

/** Runs a tool's handler, recording what it was given and how it ended. Outside a case it only runs it. */
export function runHandler<Result>(start: HandlerStart, fn: () => Result): Result {
  const scope = currentScope()
  if (!scope || scope.recorder.closed || scope.judge !== null) return fn()
  const { recorder, handler: outer } = scope

  // One call can pass through several wrappers. The user's own is nearest to the handler, so it has the last word.
  const sameCall = outer?.byFramework && outer.llmCalls === recorder.draft.llm_calls.length
  if (outer && sameCall && (start.by === 'client' || outer.name === start.name)) {
    const observed = start.by !== 'client'
    if (observed || outer.name.replace(/\W/g, '_').endsWith(start.name.replace(/\W/g, '_'))) {
      recorder.update('handler_runs', outer.index, observed ? { arguments: toStorable(start.arguments) } : { observed })
      return inScope({ ...scope, handler: { ...outer, byFramework: start.by === 'framework' } }, fn)
    }
  }

  // A framework may start a handler while the reply that asked for it is still streaming.
  for (const work of recorder.open) work.flush()
  const began = recorder.now()
  const llmCalls = recorder.draft.llm_calls.length
  const index = recorder.add('handler_runs', {
    name: start.name,
    call_id: start.callId ?? null,
    arguments: toStorable(start.arguments),
    observed: start.by !== 'client',
    result: null,
    error: null,
    started_at_ms: began,
    duration_ms: null,
    thread_id: scope.thread,
    tool_calls_before: recorder.draft.tool_calls.length,
    llm_calls_before: llmCalls,
  })
  const handler = { name: start.name, index, byFramework: start.by === 'framework', llmCalls }
  return whenDone(
    () => inScope({ ...scope, handler }, fn),
    (ending) => {
      const outcome =
        'error' in ending
          ? { error: messageOf(ending.error) }
          : { result: toStorable(ending.result), error: start.errorOf?.(ending.result) ?? null }
      recorder.update('handler_runs', index, { ...outcome, duration_ms: rounded(recorder.now() - began) })
    },
  )
}
