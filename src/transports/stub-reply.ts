// A stubbed `fetch` often returns no `Response`, only an object such as `{ ok: true, json: async () => reply }`.

import { type CallOutcome, whenDone } from '../boundary/when-done.js'
import { isObject } from '../json/raw.js'
import { asText } from '../text/format.js'
import { type Foreign, intercept, view } from './intercept.js'
import type { PendingRequest } from './send-request.js'

/** Records the body of such a reply as the agent reads it. */
export function watchStubReply(reply: unknown, { watcher, end }: PendingRequest): unknown {
  if (reply instanceof Response && reply.status === 204) {
    end()
    return reply
  }
  if (reply instanceof Response || !isObject(reply) || !(reply.json || reply.text)) {
    end('The reply has no body that can be read.')
    return reply
  }
  const record = (ending: CallOutcome): void => {
    if ('error' in ending) end(ending.error ?? null)
    else {
      watcher.chunk(Buffer.from(asText(ending.result)))
      end()
    }
  }
  return view(reply, (key, value) =>
    (key === 'json' || key === 'text') && typeof value === 'function'
      ? intercept(value as Foreign, (read, args) => whenDone(() => read(args), record))
      : value,
  )
}
