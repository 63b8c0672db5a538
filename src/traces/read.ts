import { basename } from 'node:path'
import { UserError } from '../errors/user-error.js'
import { hashValue } from '../json/hash.js'
import { isObject } from '../json/raw.js'
import type { RunRecord } from '../record/schema.js'
import { oneLine, plural } from '../text/format.js'
import { placeOf } from '../text/read-file.js'
import type { TraceFormat, TraceReader } from './format.js'
import { formatOf } from './formats.js'
import { readJsonValues } from './json-values.js'

const LISTED = 20
/** How many events are kept for checking while the format is still unknown. */
const LOOK_BACK = 20

/** One trace of a file, with whatever its events were pushed to. */
export interface Gathered<Sink> {
  /** Empty if the trace names no id. */
  traceId: string
  /** The file's name, followed by the trace id where the file holds several. */
  caseId: string
  sink: Sink
  warnings: string[]
}

type Pushable = Pick<TraceReader, 'push'>

/** Unknown events are skipped, which would silently lose one whose type was only misspelt by an edit. */
function misspelling({ types }: TraceFormat, event: Record<string, unknown>): string | undefined {
  const type = types?.of(event)
  if (!types || typeof type !== 'string' || types.known.includes(type)) return undefined
  const bare = type.normalize('NFKC').trim().replace(/\.$/, '').toLowerCase()
  const meant = types.known.find((known) => known.toLowerCase() === bare)
  return meant && `"${oneLine(type)}" is not an event type. Write "${meant}".`
}

async function gather<Sink extends Pushable>(
  file: string,
  open: (format: TraceFormat) => Sink,
  wanted: (traceId: string, index: number) => boolean,
): Promise<{ ids: string[]; traces: Gathered<Sink>[] }> {
  const sinks = new Map<string, Sink | null>()
  let format: TraceFormat | undefined
  let current = ''
  const unchecked: [event: Record<string, unknown>, line: number][] = []
  const warnings = await readJsonValues(file, (event, text, line) => {
    const own = formatOf(event)
    format ??= own
    if (isObject(event) && unchecked.length < LOOK_BACK) unchecked.push([event, line])
    if (!format || !isObject(event)) return
    if (own && own !== format) {
      throw new UserError(
        `${placeOf(file, line)}: an event of the ${own.name} format follows ${format.name} events. Keep one format a file.`,
      )
    }
    for (const [one, at] of unchecked.splice(0)) {
      const problem = misspelling(format, one)
      if (problem) throw new UserError(`${placeOf(file, at)}: ${problem}`)
    }
    for (const part of format.split(event, text)) {
      current = part.traceId ?? current
      if (!sinks.has(current)) sinks.set(current, wanted(current, sinks.size) ? open(format) : null)
      sinks.get(current)?.push(part.event, part.line)
    }
  })
  if (!format) {
    throw new UserError(
      `${placeOf(file)} holds no trace that can be read. ` +
        'Expected Claude Code stream-json, Codex exec --json, OTLP/JSON or an Agency statelog.',
    )
  }
  if (sinks.size === 0) throw new UserError(`${placeOf(file)} holds no spans. Check that the exporter was flushed.`)
  const name = basename(file).replace(/(?<=.)(?:\.statelog)?\.[^.]*$/, '')
  const traces = [...sinks].flatMap(([traceId, sink]) =>
    sink ? [{ traceId, caseId: sinks.size > 1 && traceId ? `${name}/${traceId}` : name, sink, warnings }] : [],
  )
  return { ids: [...sinks.keys()], traces }
}

/** Streams a file's only trace, or the one that `selector` begins the id of, into a sink. */
export async function gatherOne<Sink extends Pushable>(
  file: string,
  selector: string | undefined,
  open: (format: TraceFormat) => Sink,
): Promise<Gathered<Sink>> {
  const { ids, traces } = await gather(file, open, (id, index) => (selector ? id.startsWith(selector) : index === 0))
  const fitting = selector ? traces.map((trace) => trace.traceId) : ids
  const chosen = fitting.length === 1 ? traces[0] : traces.find((trace) => selector && trace.traceId === selector)
  if (chosen) return chosen
  const shown = fitting.length > 0 ? fitting : ids
  const found = fitting.length > 0 ? plural(fitting.length, 'trace') : 'no trace'
  throw new UserError(
    [
      `${placeOf(file)} holds ${found}${selector ? ` whose id starts with "${oneLine(selector)}"` : ''}. ` +
        'Select one by its trace id, or a unique prefix of it:',
      ...shown.slice(0, LISTED).map((id) => `  ${oneLine(id) || '(no id)'}`),
      ...(shown.length > LISTED ? [`  and ${shown.length - LISTED} more`] : []),
    ].join('\n'),
  )
}

/** The record of a gathered trace. */
export function recordOf({ sink, caseId, warnings }: Gathered<TraceReader>): RunRecord {
  const record = sink.record()
  return {
    ...record,
    case_id: record.case_id || caseId,
    input_sha256: record.input === null ? null : hashValue(record.input),
    warnings: [...record.warnings, ...warnings],
  }
}

/**
 * Reads Claude Code stream-json, Codex `exec --json`, OTLP/JSON or an Agency statelog as a record.
 * A file with several traces needs `traceId`, of which a unique prefix is enough.
 */
export async function readTrace(file: string, options: { traceId?: string } = {}): Promise<RunRecord> {
  return recordOf(await gatherOne(file, options.traceId, (format) => format.reader()))
}

/** Reads every trace of a file, in the order in which they first appear, or only the one that `traceId` picks. */
export async function readTraces(file: string, traceId?: string): Promise<RunRecord[]> {
  if (traceId !== undefined) return [await readTrace(file, { traceId })]
  const { traces } = await gather(
    file,
    (format) => format.reader(),
    () => true,
  )
  return traces.map(recordOf)
}
