// What every transport does with a request that may be a model call, once its body is there.

import { type LocalReply, type ReplyWatcher, refusal } from '../boundary/site.js'
import { isInTimer } from '../host/node/clock.js'
import { decompress } from '../wire/body/encoding.js'
import type { HeaderList } from '../wire/protocol.js'
import { isTelemetry } from '../wire/protocols.js'
import type { Route } from './route.js'

/** A larger request is not recorded. */
export const MAX_REQUEST_BYTES = 256 * 2 ** 20

/** A model call that is cleared to go out. */
export interface PendingRequest {
  watcher: ReplyWatcher
  /** Aborts when the caller's signal does, or when the case is stopped. */
  signal: AbortSignal
  /** Call it when the reply has ended, with the error if it broke off. */
  end(error?: unknown): void
}

/** Asks what becomes of a request. It gives the reply to use in the provider's place, or undefined for "no model call". */
export async function sendRequest(
  route: Route,
  headers: HeaderList,
  sent: string | Uint8Array,
  theirs?: AbortSignal | null,
): Promise<PendingRequest | LocalReply | undefined> {
  const encoding =
    typeof sent === 'string' ? undefined : [...headers].find(([name]) => name === 'content-encoding')?.[1]
  const body = typeof sent === 'string' ? sent : decompress(sent, encoding, MAX_REQUEST_BYTES)
  if (body === undefined) return void route.cannotDecode(`with a body in ${encoding}`)
  const request = { method: route.method, url: route.url, headers, body }
  // No recording must answer a request that its client has given up.
  theirs?.throwIfAborted?.()
  if (isTelemetry(request)) return route.isSealed ? refusal('Replay lets no traces reach a provider.') : undefined
  const watcher = await route.caller.admit(request)
  if (!watcher || 'status' in watcher) return watcher

  const controller = new AbortController()
  const forward = (): void => {
    // SDKs end a request that took too long with the same bare `abort()` as one that the agent cancels.
    watcher.timedOut = isInTimer()
    controller.abort(theirs?.reason)
  }
  watcher.onStop = (reason) => controller.abort(reason)
  if (theirs?.aborted) forward()
  else if (typeof theirs?.addEventListener === 'function') theirs.addEventListener('abort', forward)
  // The AWS SDK's own AbortController has only this.
  else if (theirs) theirs.onabort = forward
  return {
    watcher,
    signal: controller.signal,
    end(error) {
      theirs?.removeEventListener?.('abort', forward)
      // Over HTTP/2, the stream of an aborted request may end without an error.
      if (controller.signal.aborted || (error as Error | null | undefined)?.name === 'AbortError') watcher.cancel()
      else if (error === undefined) watcher.end()
      else watcher.fail(error)
    },
  }
}

/** The result of `send`. If it fails, so has the request. */
export async function orFail<Result>(pending: PendingRequest, send: () => Promise<Result>): Promise<Result> {
  try {
    return await send()
  } catch (error) {
    pending.end(error ?? null)
    throw error
  }
}
