import { rawSlice } from '../../json/raw.js'
import { asFields, type Fields } from '../../wire/fields.js'
import { between, epochMs, id, num, str } from '../fields.js'
import { lastUserText } from '../history.js'

/** One line of a statelog, out of its envelope. */
export interface StatelogEntry {
  type: string
  data: Fields
  /** Milliseconds after the first line. */
  tMs: number | null
  threadId: string | null
  spanId: string | null
  parentSpanId: string | null
  /** For a tool's start or end, its `args` as the line has them. */
  rawArgs: string | null
}

/** These carry the whole program state, and nothing that a record needs. */
const BULKY = new Set(['enterNode', 'exitNode', 'graph'])

/** A statelog's `model`, which comes inside literal quotation marks. */
export function modelOf(data: Fields): string | null {
  return str(data.model)?.replace(/^"|"$/g, '') || null
}

/** A `promptCompletion`'s result. An older Agency logs it inside `{ success, value }`. */
export function completionOf(data: Fields): Fields {
  const completion = asFields(data.completion)
  return completion.success === true ? asFields(completion.value) : completion
}

/** A completion's reply: its text, or a structured value; null if it only called tools. */
export function replyOf({ data }: StatelogEntry): unknown {
  return (typeof data.completion === 'string' ? data.completion : completionOf(data).output) ?? null
}

/** The events of one Agency trace, and the readings of them that the record and the eval record share. */
export class Statelog {
  readonly entries: StatelogEntry[] = []
  formatVersion: number | null = null
  origin: number | null = null
  /** The last line's time. */
  durationMs: number | null = null
  #saysInput = false

  push(event: unknown, line: string): void {
    const envelope = asFields(event)
    const data = asFields(envelope.data)
    const type = str(data.type)
    if (type === null) return
    const time = epochMs(data.timestamp)
    this.formatVersion ??= num(envelope.format_version)
    this.origin ??= time
    const tMs = between(this.origin, time)
    this.durationMs = tMs ?? this.durationMs
    this.#saysInput ||= type === 'evalInputRecorded'
    if (BULKY.has(type)) return
    const hasArgs = type.startsWith('toolCall') && data.args !== undefined
    this.entries.push({
      type: type === 'evalInputRecorded' ? 'evalValueRecorded' : type,
      data,
      tMs,
      threadId: id(data.threadId),
      spanId: id(envelope.span_id),
      parentSpanId: id(envelope.parent_span_id),
      rawArgs: hasArgs ? (rawSlice(line, ['data', 'args'])?.text ?? JSON.stringify(data.args)) : null,
    })
  }

  all(type: string): StatelogEntry[] {
    return this.entries.filter((entry) => entry.type === type)
  }

  /** The first thread without a parent. */
  mainThread(): StatelogEntry | undefined {
    return this.all('threadCreated').find(({ data }) => id(data.parentThreadId) === null)
  }

  /** What stands in for an input and an output that the agent did not record. */
  inferred(): { input?: { value: string; from: StatelogEntry }; output?: { value: unknown; from: StatelogEntry } } {
    const main = this.mainThread()
    const completions = this.all('promptCompletion')
    const onMain = completions.filter(({ threadId }) => threadId === main?.threadId)
    const topLevel = onMain.length > 0 ? onMain : completions
    const [first, last] = [topLevel[0], topLevel.at(-1)]
    const input = lastUserText(first?.data.messages)
    return {
      input: first && input !== null ? { value: input, from: first } : undefined,
      output: last && replyOf(last) !== null ? { value: replyOf(last), from: last } : undefined,
    }
  }

  /** For each `toolCall`, the start that it ends: the first one still open with its span and tool. */
  toolStarts(): Map<StatelogEntry, StatelogEntry> {
    const open = new Map<string, StatelogEntry[]>()
    const starts = new Map<StatelogEntry, StatelogEntry>()
    for (const entry of this.entries) {
      if (!entry.type.startsWith('toolCall')) continue
      const key = JSON.stringify([entry.spanId, str(entry.data.toolName)])
      if (entry.type === 'toolCallStart') open.get(key)?.push(entry) ?? open.set(key, [entry])
      const start = entry.type === 'toolCall' && open.get(key)?.shift()
      if (start) starts.set(entry, start)
    }
    return starts
  }

  /** One warning for a log from an older Agency, and one for a format newer than this reader. */
  warnings(): string[] {
    const work = this.entries.filter(({ type }) => type === 'promptCompletion' || type === 'toolCall')
    const signs = [
      work.length > 0 && work.every(({ threadId }) => threadId === null) && 'its calls name no thread',
      this.all('toolCall').length > this.toolStarts().size && 'tool calls have no start event',
      this.#saysInput && 'it says evalInputRecorded',
    ].filter(Boolean)
    const isNewer = (this.formatVersion ?? 1) > 1
    return [
      ...(signs.length > 0 ? [`This statelog is from an older Agency: ${signs.join(', ')}.`] : []),
      ...(isNewer ? [`This statelog has format version ${this.formatVersion}, and was read as version 1.`] : []),
    ]
  }
}
