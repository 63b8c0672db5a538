import { epochMs } from '../fields.js'
import type { TraceEvent } from '../format.js'

/** An event of the main agent or of a sub-agent. `order` is its time, raised so that it never falls within a file. */
export interface ThreadEvent extends TraceEvent {
  thread: string | null
  order: number
}

/** One file's events, ready to be sorted by `order` among those of others. None comes before `from`. */
export function timed(events: readonly TraceEvent[], thread: string | null, from = 0): ThreadEvent[] {
  let order = from
  return events.map((one) => {
    order = Math.max(order, epochMs(one.event.timestamp) ?? order)
    return { ...one, thread, order }
  })
}
