// A stubbed `fetch` often returns no `Response`, only an object such as `{ ok: true, json: async () => reply }`.
import { isObject } from '../../record/raw-json.js'
import { asText } from '../../record/text.js'
import { type Foreign, intercept, view } from '../frameworks/hook.js'
import { type Ending, whenDone } from '../when-done.js'
import type { Departure } from './departure.js'

/** Records the body of such a reply as the agent reads it. */
export function watchStubReply(reply: unknown, { exchange, done }: Departure): unknown {
  done()
  if (reply instanceof Response || !isObject(reply) || !(reply.json || reply.text)) {
    exchange.fail('The reply has no body that can be read.')
    return reply
  }
  const record = (ending: Ending): void => {
    if ('error' in ending) exchange.fail(ending.error)
    else {
      exchange.chunk(Buffer.from(asText(ending.result)))
      exchange.end()
    }
  }
  return view(reply, (key, value) =>
    (key === 'json' || key === 'text') && typeof value === 'function'
      ? intercept(value as Foreign, (read, args) => whenDone(() => read(args), record))
      : value,
  )
}
