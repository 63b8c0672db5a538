// What tools answered. A run keeps each answer among its attempt's replies, so it costs no file of its own.
import { readdirSync } from 'node:fs'
import { join } from 'node:path'
import { isObject, tryParse } from '../json/raw.js'
import { FORMAT_VERSION } from '../record/blank.js'
import { codeOf, damaged, parseStored, readIfThere } from './files.js'
import { IN_RUN } from './layout.js'
import type { StoredReply } from './replies.js'

/** A stored answer to a tool call. Its values are JSON, with a `{ $type }` marker for what JSON cannot hold. */
export interface ToolRecording {
  name: string
  /** The handler's first argument. */
  arguments: unknown
  /** The data among the further arguments of a `tool()`. */
  more_arguments?: unknown[]
  /** The test made the call, as in `run.aside`. It never answers the agent, nor the other way round. */
  by_test?: true
  /** It is from a transcript: its arguments are those that the model sent, and its result is what the model got. */
  as_sent?: true
  /** The handler gave its answer at once, and not as a promise. */
  sync?: true
  /** What a streaming tool yielded. `result` is then what it returned. */
  yields?: unknown[]
  result?: unknown
  /** What it threw. */
  error?: unknown
  /** The failure that a wrapper further in saw, where the handler turned that into its `result`. */
  inner_error?: string
  /** Why it cannot be replayed. */
  unusable?: string
}

/** Whether a stored value has the shape of a tool's recording. */
export function isToolRecording(value: unknown): value is ToolRecording {
  if (!isObject(value) || typeof value.name !== 'string' || !('arguments' in value)) return false
  const isList = (list: unknown): boolean => list === undefined || Array.isArray(list)
  const hasAnswer = ['result', 'error', 'yields', 'unusable'].some((key) => key in value)
  return hasAnswer && isList(value.yields) && isList(value.more_arguments)
}

/** A recording as one of an attempt's replies. `call` orders it among the attempt's others. */
export function toolReply(recording: ToolRecording, call: number): StoredReply {
  const body = Buffer.from(JSON.stringify({ format_version: FORMAT_VERSION, ...recording }))
  return { list: 'tool_calls', call, status: 0, content_type: 'application/json', body }
}

/** The tools' recordings among an attempt's replies, in the order in which their calls began. */
export function toolRecordingsIn(replies: readonly StoredReply[], place: string): ToolRecording[] {
  const own = replies.filter(({ list }) => list === 'tool_calls').sort((a, b) => a.call - b.call)
  return own.map(({ body }) => {
    const { format_version: _, ...recording } = parseStored<{ format_version: number }>(body, place)
    if (!isToolRecording(recording)) throw damaged(place, "it is not a tool's recording")
    return recording
  })
}

/** The directories of the runs in a folder, newest first. It reads no more of them than when they began. */
export function runDirsIn(folder: string): string[] {
  let names: string[]
  try {
    names = readdirSync(folder)
  } catch (error) {
    if (codeOf(error) === 'ENOENT') return []
    throw error
  }
  return names
    .flatMap((name) => {
      const config = tryParse(readIfThere(join(folder, name, IN_RUN.config))?.toString() ?? '')
      return isObject(config) ? { dir: join(folder, name), began: String(config.started_at) } : []
    })
    .sort((a, b) => (a.began < b.began ? 1 : -1))
    .map(({ dir }) => dir)
}
