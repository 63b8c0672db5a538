// The one crossing of every tool call: it is noted, and then answered by its handler or by a stand-in.
import { toolSourcesOf } from '../answers/tool-sources.js'
import type { ToolAnswer, ToolQuestion, ToolSource } from '../attempt/answer.js'
import type { Attempt } from '../attempt/attempt.js'
import { currentContext, currentScope, inScope, type Scope } from '../attempt/scope.js'
import { UserError } from '../errors/user-error.js'
import { rounded } from '../host/node/clock.js'
import { plainName } from '../plan/tool-policies.js'
import type { Draft } from '../record/draft.js'
import { messageOf, toStorable, toStorableArguments } from '../record/storable.js'
import { toolReply } from '../store/tool-recordings.js'
import { oneLine } from '../text/format.js'
import { remoteWork } from './site.js'
import { type AnswerForm, denial, failure, replayed, standIn } from './stand-ins.js'
import { controlOf, controlsFor } from './tool-controls.js'
import { ToolRecorder } from './tool-recorder.js'
import { type CallOutcome, whenDone } from './when-done.js'

/** A handler that is about to run. */
export interface HandlerStart extends AnswerForm {
  name: string
  arguments: unknown
  /** Further arguments that are the call's data, and not a framework's context. */
  moreArguments?: readonly unknown[]
  /** The tool call's id, where the framework passes it on. */
  callId?: string | null
  /** `tool` is the user's own wrapper, `framework` a hook of ours, and `client` a call to a handler elsewhere. */
  by: 'tool' | 'framework' | 'client'
  /** The error that a result stands for, where a tool reports errors without throwing. */
  errorOf?: (result: unknown) => string | null
  /** When it began on the record's timeline, if that is not now. */
  began?: number
  /** Told where its answer comes from. */
  onAnswer?: (answer: ToolAnswer) => void
}

/** The place of a call of the test's own, which is answered like the agent's and is not in the record. */
const UNLISTED = -1

function noteRun(attempt: Attempt, index: number, fields: Partial<Draft['handler_runs'][number]>): void {
  if (index !== UNLISTED) attempt.update('handler_runs', index, fields)
}

/** Whether `start` is the enclosing handler's own call, passing through one more wrapper. */
function isSameCall({ attempt, handler: outer }: Scope, start: HandlerStart): boolean {
  // A `tool()` straight inside another is recursion.
  if (!outer || (!outer.byFramework && !outer.isMock && start.by === 'tool')) return false
  if (outer.llmCalls !== attempt.draft.llm_calls.length) return false
  const outerId = attempt.draft.handler_runs[outer.index]?.call_id
  if (outerId && start.callId && start.by === 'tool') return outerId === start.callId
  // Frameworks offer an MCP server's tools under a prefix.
  const [outerName, name] = [`_${plainName(outer.name)}`, `_${plainName(start.name)}`]
  return start.by === 'client' ? outerName.endsWith(name) : outerName === name
}

const errorIn = (ending: CallOutcome, start: HandlerStart): string | null =>
  'error' in ending ? messageOf(ending.error) : (start.errorOf?.(ending.result) ?? null)

/** Only a running case's agent and test have recordings and mocks. For anyone else, a tool that is controlled is refused. */
function refusalOutsideCase({ name: tool, callId }: HandlerStart): UserError | undefined {
  const scope = currentScope()
  const controlling = controlsFor(currentContext()).filter((controls) => controlOf(controls, tool))
  if (!controlling[0]) return undefined
  let where = 'outside any test, or in work that several tests share'
  if (scope?.attempt.closed || scope?.attempt.stopped) where = 'after its test had ended'
  else if (scope) where = scope.actor.kind === 'judge' ? 'by the judge' : 'in run.state, which must read the real world'
  const error = new UserError(
    `The tool "${oneLine(tool)}" ${controlOf(controlling[0], tool)?.words}, and was called ${where}, so it did not run. ` +
      "Nothing can answer in its place there. Call the tool's plain function.",
  )
  const owners = [currentContext() ?? []].flat()
  for (const { attempt } of controlling) {
    const owner = owners.find((one) => one.attempt === attempt)
    // Another running case answers for the call only if it is waiting for one like it.
    const isAwaited = attempt?.draft.tool_calls.some(
      (call) => call.result_seen_by === null && (callId ? call.call_id === callId : call.name === tool),
    )
    if (owner || isAwaited) attempt?.addFault(error, owner?.actor)
  }
  return error
}

/** One call on its way to an answer. */
class Crossing {
  readonly #scope: Scope & { handler: NonNullable<Scope['handler']> }
  readonly #start: HandlerStart
  readonly #question: ToolQuestion
  readonly #handler: () => unknown

  constructor(
    scope: Scope,
    handler: NonNullable<Scope['handler']>,
    start: HandlerStart,
    fn: () => unknown,
    stored: unknown,
  ) {
    const { name, callId = null, moreArguments = [] } = start
    const more = moreArguments.length > 0 && { more_arguments: moreArguments.map(toStorableArguments) }
    // A loop inside a handler has tools of its own.
    this.#scope = { ...scope, handler, reach: undefined }
    this.#start = start
    this.#handler = fn
    this.#question = {
      attempt: scope.attempt,
      call: { name, arguments: stored, ...more, ...(handler.index === UNLISTED && { by_test: true }) },
      callId,
      given: [start.arguments, ...moreArguments],
      inMock: scope.handler?.isMock === true && plainName(scope.handler.name) === plainName(name),
    }
  }

  /** Gives the answer of the first of these sources that has one. */
  answer([source, ...rest]: readonly ToolSource[]): unknown {
    const answer: ToolAnswer | undefined = source
      ? source(this.#question)
      : { from: 'refusal', reason: 'This run has no source of answers for this tool.' }
    if (!answer) return this.answer(rest)
    const [scope, start] = [this.#scope, this.#start]
    const { attempt, handler } = scope
    const answered_by = answer.from === 'live' ? 'handler' : answer.from === 'refusal' ? 'denial' : answer.from
    start.onAnswer?.(answer)
    if ((attempt.draft.handler_runs[handler.index]?.answered_by ?? 'handler') !== answered_by)
      noteRun(attempt, handler.index, { answered_by })
    switch (answer.from) {
      case 'live': {
        const recorder = new ToolRecorder(this.#question, handler.index)
        return inScope(scope, () => whenDone(this.#handler, (ending) => recorder.end(ending), recorder.onYield))
      }
      case 'recording':
        // A run passes on what it used, so that older runs can go.
        attempt.keepReply(toolReply(answer.recording, handler.index))
        if (answer.recording.inner_error) noteRun(attempt, handler.index, { error: answer.recording.inner_error })
        return replayed(answer.recording, start)
      case 'mock': {
        const inMock = { ...scope, handler: { ...handler, isMock: true } }
        let fellThrough = false
        const otherwise = (): unknown => {
          fellThrough = true
          return this.answer(rest)
        }
        return standIn(
          () => inScope(inMock, () => answer.answer(otherwise)),
          start,
          () => fellThrough,
        )
      }
      case 'denial':
        return denial(`The tool "${start.name}" is not allowed here, and did not run.`, start, (error) =>
          noteRun(attempt, handler.index, { error }),
        )
      case 'refusal': {
        const error = new UserError(answer.reason)
        attempt.addFault(error)
        return failure(error, start)
      }
    }
  }
}

function addRun({ attempt, thread }: Scope, start: HandlerStart, stored: unknown): number {
  // A framework may start a handler while the reply that asked for it is still streaming.
  for (const work of attempt.open) work.flush()
  return attempt.add('handler_runs', {
    name: start.name,
    call_id: start.callId ?? null,
    arguments: stored,
    observed: start.by !== 'client',
    result: null,
    error: null,
    started_at_ms: start.began ?? attempt.now(),
    duration_ms: null,
    thread_id: thread,
    tool_calls_before: attempt.draft.tool_calls.length,
    llm_calls_before: attempt.draft.llm_calls.length,
  })
}

function endRun(attempt: Attempt, index: number, start: HandlerStart, ending: CallOutcome): void {
  const run = attempt.draft.handler_runs[index]
  noteRun(attempt, index, {
    result: 'result' in ending ? toStorable(ending.result) : null,
    error: errorIn(ending, start) ?? run?.error ?? null,
    duration_ms: rounded(attempt.now() - (run?.started_at_ms ?? 0)),
  })
}

/** Answers a tool call, with `fn` as its handler if that may run, and records what it was given and how it ended. */
export function runHandler<Result>(start: HandlerStart, fn: () => Result): Result {
  const remote = remoteWork()
  if (remote) return remote.runHandler(start, fn) as Result
  const current = currentScope()
  const scope = current?.actor.getsStandIns && !current.attempt.closed ? current : undefined
  const refusal = !scope || scope.attempt.stopped ? refusalOutsideCase(start) : undefined
  if (refusal) return failure(refusal, start) as Result
  if (!scope) return fn()
  const { attempt, handler: outer } = scope
  const byFramework = start.by !== 'tool'
  const stored = toStorableArguments(start.arguments)
  const cross = (handler: NonNullable<Scope['handler']>): Result =>
    new Crossing(scope, handler, start, fn, stored).answer(toolSourcesOf(scope, start.name)) as Result

  if (outer && isSameCall(scope, start)) {
    // The wrapper nearest to the handler has the last word. A framework that only forwards to a server saw no handler.
    if (start.by !== 'client') noteRun(attempt, outer.index, { arguments: stored, observed: true })
    else if (outer.byFramework) noteRun(attempt, outer.index, { observed: false })
    // A name's sources are asked once a call. Under another name, it may have another policy.
    const inner = { ...outer, name: start.name, byFramework, isMock: false }
    const wasAsked = !outer.isMock && plainName(outer.name) === plainName(start.name)
    // The outer wrapper may turn a failure into an ordinary result.
    return whenDone(
      () => (wasAsked ? inScope({ ...scope, handler: inner }, fn) : cross(inner)),
      (ending) => noteRun(attempt, outer.index, { error: errorIn(ending, start) }),
    )
  }

  const index = scope.actor.kind === 'agent' ? addRun(scope, start, stored) : UNLISTED
  return whenDone(
    () => cross({ name: start.name, index, byFramework, llmCalls: attempt.draft.llm_calls.length }),
    (ending) => endRun(attempt, index, start, ending),
  )
}
