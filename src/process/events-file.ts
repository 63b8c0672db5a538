import { join } from 'node:path'
import type { RunRecord } from '../record/schema.js'
import { IN_ATTEMPT } from '../store/layout.js'
import { writeJson } from '../store/write.js'
import { eventsOf } from '../traces/events.js'

/** Writes a record's `events.json` into a folder, or only the events of the sub-agents that these calls started. */
export function writeEvents(folder: string, record: RunRecord, subagents?: ReadonlySet<string | undefined>): void {
  const events = eventsOf(record).filter((event) => subagents?.has(event.parent_tool_use_id) ?? true)
  if (events.length > 0) writeJson(join(folder, IN_ATTEMPT.events), events, '\t')
}
