// What every transport does before a request leaves.

import { inScope, type Scope } from '../attempt/scope.js'
import { Exchange, type LocalReply, refuseOutsideCase } from '../boundary/exchange.js'
import { isInTimer } from '../host/node/clock.js'
import type { WireRequest } from '../wire/protocol.js'

/** A model call that is cleared to go out. */
export interface PendingRequest {
  exchange: Exchange
  /** Aborts when the caller's signal does, or when the case is stopped. */
  signal: AbortSignal
  /** Sends the request, unseen by any recording transport further in. */
  send<Reply>(go: () => Promise<Reply>): Promise<Reply>
  /** Call it when the reply's body has ended. */
  done(): void
}

/** Starts recording a request. It gives the reply to use in the provider's place, or undefined for "not ours". */
export async function sendRequest(
  scope: Scope | undefined,
  request: WireRequest,
  theirs: AbortSignal | null | undefined,
): Promise<PendingRequest | LocalReply | undefined> {
  if (scope?.attempt.stopped && (!scope.actor.outlastsDeadline || scope.attempt.closed)) throw scope.attempt.stopped
  if (!scope || scope.attempt.closed) return refuseOutsideCase(request)
  const exchange = Exchange.begin(scope, request)
  if (!exchange) return refuseOutsideCase(request)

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

  const local = signal.aborted ? undefined : await guarded(() => exchange.admit())
  if (local) done()
  return local ?? { exchange, signal, done, send: (go) => guarded(() => inScope({ ...scope, inModelCall: true }, go)) }
}
