import { agentScope, inScope, type Scope } from '../attempt/scope.js'
import { rounded } from '../host/node/clock.js'
import { messageOf, toStorable, toStorableArguments } from '../record/storable.js'
import { type CallOutcome, whenDone } from './when-done.js'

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

/** Frameworks replace `-` and `.` in names, and offer an MCP server's tools under a prefix. */
const plainName = (name: string): string => `_${name.replace(/\W/g, '_')}`

/** Whether `start` is the enclosing handler's own call, passing through one more wrapper. */
function isSameCall({ attempt, handler: outer }: Scope, start: HandlerStart): boolean {
  // A `tool()` straight inside another is recursion.
  if (!outer || (!outer.byFramework && start.by === 'tool')) return false
  if (outer.llmCalls !== attempt.draft.llm_calls.length) return false
  const outerId = attempt.draft.handler_runs[outer.index]?.call_id
  if (outerId && start.callId && start.by === 'tool') return outerId === start.callId
  const [outerName, name] = [plainName(outer.name), plainName(start.name)]
  return start.by === 'client' ? outerName.endsWith(name) : outerName === name
}

const errorIn = (ending: CallOutcome, start: HandlerStart): string | null =>
  'error' in ending ? messageOf(ending.error) : (start.errorOf?.(ending.result) ?? null)

/** Runs a tool's handler, recording what it was given and how it ended. Outside a case it only runs it. */
export function runHandler<Result>(start: HandlerStart, fn: () => Result): Result {
  const scope = agentScope()
  if (!scope) return fn()
  const { attempt, handler: outer } = scope
  const byFramework = start.by !== 'tool'

  if (outer && isSameCall(scope, start)) {
    // The wrapper nearest to the handler has the last word. A framework that only forwards to a server saw no handler.
    if (start.by !== 'client') {
      attempt.update('handler_runs', outer.index, { arguments: toStorableArguments(start.arguments), observed: true })
    } else if (outer.byFramework) attempt.update('handler_runs', outer.index, { observed: false })
    // The outer wrapper may turn a failure into an ordinary result.
    return inScope({ ...scope, handler: { ...outer, byFramework } }, () =>
      whenDone(fn, (ending) => attempt.update('handler_runs', outer.index, { error: errorIn(ending, start) })),
    )
  }

  // A framework may start a handler while the reply that asked for it is still streaming.
  for (const work of attempt.open) work.flush()
  const began = attempt.now()
  const llmCalls = attempt.draft.llm_calls.length
  const index = attempt.add('handler_runs', {
    name: start.name,
    call_id: start.callId ?? null,
    arguments: toStorableArguments(start.arguments),
    observed: start.by !== 'client',
    result: null,
    error: null,
    started_at_ms: began,
    duration_ms: null,
    thread_id: scope.thread,
    tool_calls_before: attempt.draft.tool_calls.length,
    llm_calls_before: llmCalls,
  })
  return inScope({ ...scope, handler: { name: start.name, index, byFramework, llmCalls } }, () =>
    whenDone(fn, (ending) =>
      attempt.update('handler_runs', index, {
        result: 'result' in ending ? toStorable(ending.result) : null,
        error: errorIn(ending, start) ?? attempt.draft.handler_runs[index]?.error ?? null,
        duration_ms: rounded(attempt.now() - began),
      }),
    ),
  )
}
