import { isTooDeep, tryParse } from '../json/raw.js'
import type { RunRecord } from '../record/schema.js'
import type { FormatName, TraceReader } from '../traces/format.js'
import { formatOf, traceReader } from '../traces/formats.js'
import { incomplete } from '../traces/gaps.js'

const MIB = 2 ** 20
/** The most of one line, and of one trace, that is read into a record. */
export const MAX_EVENT_BYTES = 32 * MIB
const MAX_TRACE_BYTES = 128 * MIB
/** Output that has shown no event by now is plain text. */
const DETECT_BYTES = MIB
const INCOMPLETE =
  `Part of the command's trace was not read, so calls may be missing. ` +
  `The limits are ${MAX_EVENT_BYTES / MIB} MiB for one event and ${MAX_TRACE_BYTES / MIB} MiB in all.`

/** A trace that is read while its command writes it. */
export class LiveTrace {
  format: FormatName | 'text' | undefined
  /** Whether events have come since `record` was last called. */
  changed = false
  readonly #onEvent: ((event: unknown, line: string) => void) | undefined
  #reader: TraceReader | undefined
  #line: Buffer[] = []
  #lineBytes = 0
  #seen = 0
  #read = 0
  #incomplete = false
  #damaged = false

  constructor(format: LiveTrace['format'], onEvent?: (event: unknown, line: string) => void) {
    this.format = format
    this.#onEvent = onEvent
  }

  /** Takes JSON Lines in chunks of any size. Lines of other text are passed over. */
  write(chunk: Buffer): void {
    for (let at = 0; at < chunk.length && this.format !== 'text' && this.#read <= MAX_TRACE_BYTES; ) {
      const newline = chunk.indexOf(0x0a, at)
      const end = newline === -1 ? chunk.length : newline + 1
      this.#lineBytes += end - at
      if (this.#lineBytes <= MAX_EVENT_BYTES) this.#line.push(chunk.subarray(at, end))
      else this.#line.length = 1
      if (newline !== -1) this.endLine()
      at = end
    }
  }

  endLine(): void {
    const [line, bytes] = [Buffer.concat(this.#line).toString().trim(), this.#lineBytes]
    this.#line = []
    this.#lineBytes = 0
    if (line.startsWith('{')) {
      if (bytes > MAX_EVENT_BYTES || isTooDeep(line)) this.lose()
      else {
        const event = tryParse(line)
        this.#damaged ||= event === undefined && line.startsWith('{"')
        this.changed ||= this.#damaged
        this.push(event, line, bytes)
      }
    }
    this.#seen += bytes
    if (this.#seen > DETECT_BYTES) this.format ??= 'text'
  }

  /** Takes one event, which was `bytes` long. */
  push(event: unknown, line: string, bytes: number): void {
    const format = this.format ?? formatOf(event)?.name
    if (format === undefined || format === 'text' || event === undefined) return
    this.format = format
    this.#read += bytes
    if (this.#read > MAX_TRACE_BYTES) {
      this.lose()
      return
    }
    this.#reader ??= traceReader(format)
    this.#reader.push(event, line)
    this.changed = true
    this.#onEvent?.(event, line)
  }

  /** The id of the session or conversation that the events belong to. */
  get conversationId(): string | null {
    return this.#reader?.conversationId?.() ?? null
  }

  /** Notes that an event could not be read. */
  lose(): void {
    this.#incomplete = this.changed = true
  }

  /** What the events so far amount to; undefined if there were none. */
  record(): RunRecord | undefined {
    this.changed = false
    const record = this.#reader?.record()
    if (this.#damaged)
      record?.gaps.push(incomplete("A line of the command's trace is not whole JSON, so calls may be missing."))
    if (!record || !this.#incomplete) return record
    // A trace with a hole cannot show that a tool was not called.
    return {
      ...record,
      evidence: record.evidence.filter((kind) => kind !== 'tool_calls'),
      llm_calls: record.llm_calls.map((call, at) => (at === 0 ? { ...call, undecoded: true } : call)),
      warnings: [...record.warnings, INCOMPLETE],
    }
  }
}
