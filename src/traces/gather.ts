import { isUserError, UserError } from '../errors/user-error.js'
import { isObject, rawMembers } from '../json/raw.js'
import { startOfFile } from '../paths/look.js'
import { oneLine } from '../text/format.js'
import { placeOf } from '../text/read-file.js'
import type { Fields } from '../wire/fields.js'
import { bareWord } from './fields.js'
import { isMessageList } from './files/chat-messages.js'
import { FILE_FORMATS } from './files/formats.js'
import { lookalikeOf, UnknownFormatError } from './files/unknown.js'
import type { TraceEvent, TraceFormat, TraceReader } from './format.js'
import { STREAM_FORMATS } from './formats.js'
import { readJsonValues } from './json-values.js'

/** How many events are kept for checking while the format is still unknown. */
const LOOK_BACK = 20
const READABLE =
  "These can be read: Claude Code's stream-json and session files, Codex's exec --json and rollout files, " +
  'chat messages, OTLP/JSON, Langfuse exports, ATIF, Inspect logs and Agency statelogs.'

/** The traces of a file by id, which is empty if a trace names none. One that was not wanted has no sink. */
export interface Gathered<Sink> {
  traces: Map<string, { caseName: string; sink: Sink | undefined }>
  /** The line of a last event that was cut off and left out. */
  cutAt: number | undefined
}

/** Unknown events are skipped, which would silently lose one whose type was only misspelt by an edit. */
function checkSpelling({ types }: TraceFormat, event: Fields): void {
  const type = types?.of(event)
  if (!types || typeof type !== 'string' || types.known.includes(type)) return
  const bare = bareWord(type)
  const meant = types.known.find((known) => known.toLowerCase() === bare)
  if (meant) throw new UserError(`"${oneLine(type)}" is not an event type. Write "${meant}".`)
}

/** An array is a list of events, unless it is one conversation's messages. */
function eventsIn(value: unknown, line: string): TraceEvent[] {
  if (isMessageList(value)) return [{ event: { messages: value }, line: `{"messages":${line}}` }]
  if (Array.isArray(value)) return rawMembers(line).flatMap(({ text }, at) => eventsIn(value[at], text))
  return isObject(value) ? [{ event: value, line }] : []
}

// Why a file cannot be opened is said when it is read as text.
const isZip = (file: string): boolean => startOfFile(file, 4) === 'PK\x03\x04'

/** Streams a file's events into the sinks that `openSink` gives. */
export async function gather<Sink extends Pick<TraceReader, 'push'>>(
  file: string,
  openSink: (format: TraceFormat, traceId: string) => Sink | undefined,
): Promise<Gathered<Sink>> {
  const traces: Gathered<Sink>['traces'] = new Map()
  const earlier: (TraceEvent & { place: () => string })[] = []
  let format = undefined as TraceFormat | undefined
  let current = ''

  const split = (
    known: TraceFormat,
    { event, line }: TraceEvent,
    place: () => string,
  ): ReturnType<TraceFormat['split']> => {
    try {
      checkSpelling(known, event)
      return known.split(event, line, traces.size)
    } catch (error) {
      throw isUserError(error) ? new UserError(`${place()}: ${error.message}`) : error
    }
  }
  const take = (value: unknown, text: string, place: () => string): void => {
    for (const one of eventsIn(value, text)) {
      const lookalike = lookalikeOf(one.event)
      if (lookalike)
        throw new UnknownFormatError(`${place()}: this looks like ${lookalike}, which cannot be read. ${READABLE}`)
      const own = FILE_FORMATS.find((candidate) => candidate.recognises(one.event))
      if (own && format && own !== format) {
        throw new UserError(
          `${place()}: an event of the ${own.name} format follows ${format.name} events. Keep one format a file.`,
        )
      }
      format ??= own ?? FILE_FORMATS.find((candidate) => earlier.length === 0 && candidate.begins?.(one.event))
      if (!format) {
        if (earlier.length < LOOK_BACK) earlier.push({ ...one, place })
        continue
      }
      // What came before the format showed adds nothing, but the format may refuse it.
      for (const before of earlier.splice(0)) split(format, before, before.place)
      for (const part of split(format, one, place)) {
        current = part.traceId ?? current
        if (!traces.has(current))
          traces.set(current, { caseName: part.caseName ?? current, sink: openSink(format, current) })
        traces.get(current)?.sink?.push(part.event, part.line)
      }
    }
  }

  let cut: Awaited<ReturnType<typeof readJsonValues>>
  if (isZip(file)) {
    const { readArchive } = await import('./files/inspect/archive.js')
    await readArchive(file, (log, text, entry) => take(log, text, () => `${placeOf(file)}, ${oneLine(entry)}`))
  } else cut = await readJsonValues(file, (value, text, line) => take(value, text, () => placeOf(file, line)))
  // Only a stream is expected to stop anywhere, when its command is killed.
  if (cut && !Object.hasOwn(STREAM_FORMATS, format?.name ?? '')) throw cut.error
  if (!format) throw new UnknownFormatError(`${placeOf(file)} holds no trace that can be read. ${READABLE}`)
  if (traces.size === 0) throw new UserError(`${placeOf(file)} holds no spans. Check that the exporter was flushed.`)
  return { traces, cutAt: cut?.line }
}
