import { isObject, tryParse } from '../../json/raw.js'
import { asFields, asList, type Fields } from '../../wire/fields.js'
import { id, num, objects, str } from '../fields.js'

/** Attributes as plain values. */
export type Attributes = Map<string, unknown>

/** A span, with its typed values unwrapped. */
export interface Span {
  traceId: string
  spanId: string
  parentId: string | null
  name: string
  /** Nanoseconds since 1970, which exceed 2^53. */
  start: bigint | null
  end: bigint | null
  attributes: Attributes
  /** How many attributes the SDK left out, as it does past its limit of 128. */
  dropped: number
  /** The fields of each event, with its name under `event.name`. */
  events: Fields[]
  resource: Attributes
  error: { name: string; message: string } | null
}

const BARE_TIME = /("(?:start|end)(?:TimeUnixNano|_time_unix_nano)"\s*:\s*)(\d+)(?=\s*[,}])/g

/** An export whose times are exact. Tempo writes them as bare numbers, which `JSON.parse` rounds. */
export function withExactTimes(event: unknown, line: string): unknown {
  const quoted = line.replace(BARE_TIME, '$1"$2"')
  return quoted.length === line.length ? event : (tryParse(quoted) ?? event)
}

/** The `resourceSpans` or `resourceLogs` of an export, under any of their names; undefined if it is no export. */
export function batchesOf(event: Fields): unknown[] | undefined {
  const body = asFields(event.trace ?? event.result ?? event)
  const batches = body.resourceSpans ?? body.resource_spans ?? body.batches ?? body.resourceLogs
  return Array.isArray(batches) ? batches : undefined
}

function eventOf({ name, eventName, attributes, body }: Fields): Fields {
  const [content, named] = [plain(body), name || eventName]
  return {
    ...asFields(typeof content === 'string' ? tryParse(content) : content),
    ...Object.fromEntries(attributesOf(attributes)),
    ...(named ? { 'event.name': named } : {}),
  }
}

/** A log record of the GenAI conventions, as a stand-in for its span that has only this event. */
function asSpan(log: Fields): Fields[] {
  const isContent = hexId(log.spanId) && str(eventOf(log)['event.name'])?.startsWith('gen_ai.')
  return isContent ? [{ traceId: log.traceId, spanId: log.spanId, events: [log], isLog: true }] : []
}

/** Each span of an export as written, with its resource. */
export function rawSpans(event: unknown): { resource: unknown; span: Fields }[] {
  return objects(batchesOf(asFields(event))).flatMap((batch) =>
    objects(batch.scopeSpans ?? batch.scope_spans ?? batch.instrumentationLibrarySpans ?? batch.scopeLogs).flatMap(
      (scope) =>
        [...objects(scope.spans), ...objects(scope.logRecords).flatMap(asSpan)].map((span) => ({
          resource: batch.resource,
          span,
        })),
    ),
  )
}

/** An id in lower-case hex. Tempo and generic protobuf printers write base64. */
export function hexId(value: unknown): string | null {
  const text = id(value) ?? ''
  if (/^(?:[\w+/]{11}=|[\w+/]{22}==)$/.test(text)) return Buffer.from(text, 'base64').toString('hex')
  return /^0*$/.test(text) ? null : text.toLowerCase()
}

function plain(value: unknown): unknown {
  if (!isObject(value)) return value ?? null
  const [array, map] = [value.arrayValue ?? value.array_value, value.kvlistValue ?? value.kvlist_value]
  if (array) return asList(asFields(array).values).map(plain)
  if (map) return Object.fromEntries(attributesOf(asFields(map).values))
  const number = value.intValue ?? value.int_value ?? value.doubleValue ?? value.double_value
  const other = value.stringValue ?? value.string_value ?? value.boolValue ?? value.bool_value ?? value.bytesValue
  return num(number) ?? number ?? other ?? null
}

function attributesOf(pairs: unknown): Attributes {
  return new Map(objects(pairs).map(({ key, value }) => [str(key) ?? '', plain(value)]))
}

function nanos(value: unknown): bigint | null {
  const digits = typeof value === 'number' ? value.toFixed() : (str(value) ?? '')
  return (/^\d{1,20}$/.test(digits) && BigInt(digits)) || null
}

function errorOf(span: Fields, attributes: Attributes): Span['error'] {
  const { code, message } = asFields(span.status)
  if (num(code) !== 2 && code !== 'STATUS_CODE_ERROR') return null
  const thrown = attributesOf(objects(span.events).findLast(({ name }) => name === 'exception')?.attributes)
  const name = str(thrown.get('exception.type')) ?? str(attributes.get('error.type')) ?? 'Error'
  return { name, message: str(message) || str(thrown.get('exception.message')) || name }
}

/** The spans of an export. */
export function spansOf(event: unknown): (Span & { isLog: boolean })[] {
  return rawSpans(event).map(({ resource, span }) => {
    const attributes = attributesOf(span.attributes)
    return {
      traceId: hexId(span.traceId ?? span.trace_id) ?? '',
      spanId: hexId(span.spanId ?? span.span_id) ?? '',
      parentId: hexId(span.parentSpanId ?? span.parent_span_id),
      name: str(span.name) ?? '',
      start: nanos(span.startTimeUnixNano ?? span.start_time_unix_nano),
      end: nanos(span.endTimeUnixNano ?? span.end_time_unix_nano),
      attributes,
      dropped: num(span.droppedAttributesCount ?? span.dropped_attributes_count) ?? 0,
      events: objects(span.events).map(eventOf),
      isLog: span.isLog === true,
      resource: attributesOf(asFields(resource).attributes),
      error: errorOf(span, attributes),
    }
  })
}

/** The value of the first of these attributes that the span has; null if it has none. */
export function attribute(span: Span, ...keys: string[]): unknown {
  return keys.map((key) => span.attributes.get(key) ?? null).find((value) => value !== null) ?? null
}

/** The milliseconds from one time to another, if both are known. */
export function elapsed(from: bigint | null, to: bigint | null): number | null {
  return from === null || to === null ? null : Number(to - from) / 1e6
}
