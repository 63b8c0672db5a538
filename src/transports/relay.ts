// For a reply that undici did not show us, as a stub's. Hands the SDK a reply that behaves as the original, while we read the original as fast as it comes.
// `clone()` would block cancellation, and a transform stream would count the SDK's delays as the provider's.

import { nextTurn } from '../host/node/clock.js'
import type { PendingRequest } from './send-request.js'

/** Makes a constructed response report what only a fetched one can. */
function disguise(copy: Response, original: Response): Response {
  const clone = (): Response => disguise(Response.prototype.clone.call(copy), original)
  return Object.defineProperties(copy, {
    url: { value: original.url },
    redirected: { value: original.redirected },
    // The constructor refuses a text that is not Latin-1.
    statusText: { value: original.statusText ?? '' },
    type: { value: original.type },
    headers: { value: original.headers },
    clone: { value: clone, writable: true, configurable: true },
  })
}

/** A response with the same bytes, errors and cancellation as `response`. */
export function relay(response: Response, { watcher, signal, end }: PendingRequest): Response {
  const reader = (response.body as ReadableStream<Uint8Array>).getReader()
  let cancelled = false
  let wanted: (() => void) | undefined

  async function pump(controller: ReadableByteStreamController): Promise<void> {
    try {
      for (let read = await reader.read(); !read.done; read = await reader.read()) {
        watcher.chunk(read.value)
        // A byte stream takes the memory of what it is given.
        if (!cancelled && read.value.length > 0) controller.enqueue(new Uint8Array(read.value))
        // Past the limit nothing is kept, so the SDK's own pace bounds the memory.
        while (watcher.oversized && !cancelled && (controller.desiredSize ?? 0) <= 0) {
          await new Promise<void>((resolve) => {
            wanted = resolve
          })
        }
      }
      end()
      if (cancelled) return
      controller.close()
      controller.byobRequest?.respond(0)
    } catch (error) {
      end(error ?? null)
      // Erroring a stream drops what it holds, so the SDK first gets its turn to read what did arrive.
      if (!signal.aborted) await nextTurn()
      controller.error(error)
    }
  }

  // In Vitest's vm pools, jsdom's globals have no streams.
  const Stream = process.getBuiltinModule('node:stream/web').ReadableStream as typeof ReadableStream
  const body = new Stream(
    {
      type: 'bytes',
      start: (controller) => void pump(controller),
      pull: () => wanted?.(),
      async cancel(reason) {
        cancelled = true
        wanted?.()
        // SDKs cancel an error's body unread before they retry. It has usually arrived, and says why.
        if (!response.ok) await nextTurn()
        watcher.cancel()
        await reader.cancel(reason).catch(() => {})
      },
    },
    { highWaterMark: 1 },
  )
  const { status, headers } = response
  // `blob()` and `formData()` read the content type from the response's own headers.
  const type = headers?.get?.('content-type')
  return disguise(new Response(body, { status, headers: type ? { 'content-type': type } : {} }), response)
}
