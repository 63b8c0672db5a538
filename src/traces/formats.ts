import { isObject } from '../json/raw.js'
import { claudeCode } from './claude-code/read.js'
import { codex } from './codex.js'
import type { FormatName, TraceFormat, TraceReader } from './format.js'
import { otlp } from './otlp/read.js'
import { statelog } from './statelog/read.js'

const FORMATS: Record<FormatName, TraceFormat> = { 'claude-code': claudeCode, codex, statelog, otlp }

/** The format that an event gives away, if any. */
export function formatOf(event: unknown): TraceFormat | undefined {
  return isObject(event) ? Object.values(FORMATS).find((format) => format.recognises(event)) : undefined
}

/** A reader to feed a trace event by event. Everything pushed goes into one record, whatever its trace id. */
export function traceReader(format: FormatName): TraceReader {
  return FORMATS[format].reader()
}
