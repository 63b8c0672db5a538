// What a worker and an agent's subprocess say to each other. The subprocess writes synchronously to a pipe of its
// own, so whatever it recorded has left it by the time it crashes, and its stdout stays the agent's.
import type { Readable } from 'node:stream'
import { deserialize, serialize } from 'node:v8'
import type { RunPlan } from '../plan/run-plan.js'
import type { DraftChange } from '../record/draft.js'
import type { RunRecord, StoredError } from '../record/schema.js'
import type { StoredReply } from '../store/replies.js'
import type { AgentRef } from './agent-ref.js'

/** The pipe's file descriptor in the subprocess. */
export const CHANNEL_FD = 3

/** Load the modules and say what they export. The agent is loaded in `cwd`. */
export interface ProbeJob {
  probe: { agent: string; graders: string | null; cwd: string }
}

/** Call the agent for one attempt. `origin` is when the attempt began, by the wall clock. */
export interface CallJob {
  call: { agent: AgentRef; args: unknown; plan: RunPlan; evalFile: string; origin: number }
  fields: Partial<RunRecord>
}

/** How a job ended, and where the record's timeline was then. */
export type Ended = ({ output: unknown } | { error: StoredError }) & { fault?: string; at?: number }

/** What the subprocess sends. */
export type AgentMessage = { change: DraftChange } | { reply: StoredReply } | { secret: string } | Ended

/** A value's bytes, behind their length. */
export function encode(value: ProbeJob | CallJob | AgentMessage): Buffer {
  const body = serialize(value)
  const head = Buffer.allocUnsafe(4)
  head.writeUInt32BE(body.length)
  return Buffer.concat([head, body])
}

/** Calls `handle` with each whole value that arrives. One that is cut off by a kill is dropped. */
export function onValues<Value>(stream: Readable, handle: (value: Value) => void): void {
  let chunks: Buffer[] = []
  let [held, wanted] = [0, 4]
  stream.on('data', (chunk: Buffer) => {
    chunks.push(chunk)
    held += chunk.length
    if (held < wanted) return
    let bytes = Buffer.concat(chunks)
    for (;;) {
      wanted = 4 + (bytes.length < 4 ? 0 : bytes.readUInt32BE())
      if (bytes.length < wanted) break
      handle(deserialize(bytes.subarray(4, wanted)))
      bytes = bytes.subarray(wanted)
    }
    ;[chunks, held] = [[bytes], bytes.length]
  })
}
