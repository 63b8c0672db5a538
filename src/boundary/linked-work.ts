// The worker's side of another process's handlers and threads. Each goes through the same crossing as one of its own,
// with a function that waits for the other process in the handler's place.
import { playBack, recordError } from '../answers/tool-values.js'
import type { ToolAnswer } from '../attempt/answer.js'
import { type Context, currentContext, currentScope, inScope, type Scope } from '../attempt/scope.js'
import { UserError } from '../errors/user-error.js'
import { bridge } from '../marks/bridge.js'
import { fromStorable, toRestorable } from '../record/storable.js'
import { oneLine } from '../text/format.js'
import { noteApprovals, notePause } from './approvals.js'
import { runHandler } from './handlers.js'
import { noteGraphNode, noteHandoff, observeHandoffs } from './handoffs.js'
import type { FromWorker, Mark, SentOutcome, ToWorker } from './link-messages.js'
import { noteRefusal } from './sent-results.js'

/** What the tokens of a worker stand for. */
export interface TokenBook {
  contextOf(token: string): Context
  addUser(token: string, scope: Scope): void
}

const FROM_HOOKS = {
  approvals: noteApprovals,
  pause: notePause,
  refusal: noteRefusal,
  handoff: noteHandoff,
  handoffsObserved: observeHandoffs,
  graphNode: noteGraphNode,
}

type EnterMessage = Extract<ToWorker, { enter: unknown }>
type Closing = Extract<ToWorker, { left: unknown }>

/** What `give` gives, throws or streams, ready for the link. */
async function outcomeOf(give: () => unknown): Promise<SentOutcome> {
  let yields: unknown[] | undefined
  try {
    const value = await give()
    if (!(Symbol.asyncIterator in Object(value))) return { result: toRestorable(value).value }
    const steps = (value as AsyncIterable<unknown>)[Symbol.asyncIterator]()
    yields = []
    for (let step = await steps.next(); ; step = await steps.next()) {
      if (step.done) return { yields, result: toRestorable(step.value).value }
      yields.push(toRestorable(step.value).value)
    }
  } catch (error) {
    return { yields, error: recordError(error) }
  }
}

/** The handlers and threads that are running in one other process. */
export class LinkedWork {
  readonly #tokens: TokenBook
  readonly #send: (message: FromWorker) => void
  readonly #running = new Map<number, (closing: Omit<Closing, 'id'>) => void>()

  constructor(tokens: TokenBook, send: (message: FromWorker) => void) {
    this.#tokens = tokens
    this.#send = send
  }

  mark(token: string, [name, ...args]: Mark): void {
    const given = name === 'modelCall' ? args.map(fromStorable) : args
    const context = this.#tokens.contextOf(token)
    try {
      inScope(context, () => Reflect.apply({ ...bridge(), ...FROM_HOOKS }[name] ?? (() => {}), undefined, given))
    } catch (error) {
      for (const { attempt } of [context ?? []].flat()) attempt.addFault(error as Error)
    }
  }

  enter(opening: EnterMessage): void {
    const { token, enter } = opening
    inScope(this.#tokens.contextOf(token), () => {
      if ('tool' in enter) void this.#runTool(opening, enter)
      else void bridge()?.thread(enter.thread, () => this.#untilLeft(opening))
    })
  }

  leave({ id, ...closing }: Closing): void {
    this.#running.get(id)?.(closing)
    this.#running.delete(id)
  }

  /** The process has ended. */
  close(): void {
    const error = recordError(new Error('The process ended before the handler did.'))
    for (const id of this.#running.keys()) this.leave({ id, left: { error } })
  }

  #untilLeft({ id, inner }: EnterMessage): Promise<Omit<Closing, 'id'>> {
    for (const scope of [currentContext() ?? []].flat()) if (!scope.attempt.closed) this.#tokens.addUser(inner, scope)
    return new Promise((resolve) => this.#running.set(id, resolve))
  }

  async #runTool(
    opening: EnterMessage,
    { tool, hasRun }: Extract<EnterMessage['enter'], { tool: unknown }>,
  ): Promise<void> {
    const { id } = opening
    const scope = currentScope()
    let answer = undefined as ToolAnswer | undefined
    let isLive = false
    let problem: string | null = null
    const handler = async (): Promise<unknown> => {
      isLive = true
      if (!hasRun) this.#send({ id, run: true })
      const closing = await this.#untilLeft(opening)
      problem = closing.problem ?? null
      return playBack({ name: tool.name, arguments: null, sync: true, ...closing.left })
    }
    const given = { arguments: fromStorable(tool.arguments), moreArguments: tool.moreArguments?.map(fromStorable) }
    const onAnswer = (found: ToolAnswer): void => {
      answer = found
    }
    const ended = outcomeOf(() => runHandler({ ...tool, ...given, onAnswer, errorOf: () => problem }, handler))
    if (hasRun && !isLive) {
      scope?.attempt.addFault(
        new UserError(
          `The tool "${oneLine(tool.name)}" ran in another process, which had not yet heard of its mock. Call run.mockTool() before you give that process its work.`,
        ),
      )
    }
    const outcome = await ended
    const as_sent = answer?.from === 'recording' ? answer.recording.as_sent : undefined
    if (!hasRun && !isLive) this.#send({ id, outcome: { ...outcome, as_sent }, by: answer?.from ?? 'denial' })
  }
}
