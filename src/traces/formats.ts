import { isObject } from '../json/raw.js'
import { claudeCode } from './claude-code/read.js'
import { codex } from './codex.js'
import type { FormatName, TraceFormat, TraceReader } from './format.js'
import { otlp } from './otlp/read.js'
import { statelog } from './statelog/read.js'

/** The formats that a command may write as it runs. Workers load these, so those of `files/` stay apart. */
export const STREAM_FORMATS: Record<FormatName, TraceFormat<FormatName>> = {
  'claude-code': claudeCode,
  codex,
  statelog,
  otlp,
}

/** The format that an event gives away, if any. */
export function formatOf(event: unknown): TraceFormat<FormatName> | undefined {
  return isObject(event) ? Object.values(STREAM_FORMATS).find((format) => format.recognises(event)) : undefined
}

/** A reader to feed a trace event by event. Everything pushed goes into one record, whatever its trace id. */
export function traceReader(format: FormatName): TraceReader {
  return STREAM_FORMATS[format].reader()
}
