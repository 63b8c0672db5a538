// What every transport does before a request leaves.
import { isInTimer } from '../clock.js'
import { Exchange, type LocalReply, type OutgoingRequest, refuseOutsideCase } from '../exchange.js'
import { inScope, type Scope } from '../scope.js'

/** A model call that is cleared to go out. */
export interface Departure {
  exchange: Exchange
  /** Aborts when the caller's signal does, or when the case is stopped. */
  signal: AbortSignal
  /** Sends the request, unseen by any recording transport further in. */
  send<Reply>(go: () => Promise<Reply>): Promise<Reply>
  /** Call it when the reply's body has ended. */
  done(): void
}

/** Starts recording a request. It gives the reply to use in the provider's place, or undefined for "not ours". */
export async function depart(
  scope: Scope | undefined,
  request: OutgoingRequest,
  theirs: AbortSignal | null | undefined,
): Promise<Departure | LocalReply | undefined> {
  // A judge still grades a case that timed out.
  if (scope?.recorder.stopped && (scope.judge === null || scope.recorder.closed)) throw scope.recorder.stopped
  if (!scope || scope.recorder.closed) return refuseOutsideCase(request)
  const exchange = Exchange.begin(scope, request)
  if (!exchange) return undefined

  const controller = new AbortController()
  const { signal } = controller
  const forward = (): void => {
    // SDKs end a request that took too long with the same bare `abort()` as one that the agent cancels.
    exchange.timedOut = isInTimer()
    controller.abort(theirs?.reason)
  }
  const done = (): void => theirs?.removeEventListener?.('abort', forward)
  exchange.onStop = (reason) => controller.abort(reason)
  if (theirs?.aborted) forward()
  else if (typeof theirs?.addEventListener === 'function') theirs.addEventListener('abort', forward)
  // The AWS SDK's own AbortController has only this.
  else if (theirs) theirs.onabort = forward

  async function guarded<Result>(step: () => Promise<Result>): Promise<Result> {
    try {
      return await step()
    } catch (error) {
      if (signal.aborted) exchange?.cancel()
      else exchange?.fail(error)
      done()
      throw error
    }
  }

  const local = signal.aborted ? undefined : await guarded(() => exchange.admit(signal))
  if (local) done()
  return local ?? { exchange, signal, done, send: (go) => guarded(() => inScope({ ...scope, inModelCall: true }, go)) }
}
