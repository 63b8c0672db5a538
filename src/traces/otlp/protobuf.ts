// Field numbers are those of opentelemetry-proto's trace.proto, logs.proto, common.proto and resource.proto.
import { UserError } from '../../errors/user-error.js'
import type { Fields } from '../../wire/fields.js'

/** Protobuf's own libraries stop at this nesting too. */
const MAX_DEPTH = 100

type Scalar = 'string' | 'hex' | 'base64' | 'bool' | 'uint' | 'int64' | 'double' | 'fixed64'
type ProtobufField = [name: string, type: Scalar | (() => ProtobufMessage), repeated?: true]
type ProtobufMessage = Record<number, ProtobufField>

const WIRE_TYPES = { bool: 0, uint: 0, int64: 0, double: 1, fixed64: 1, string: 2, hex: 2, base64: 2 }

const ANY_VALUE: ProtobufMessage = {
  1: ['stringValue', 'string'],
  2: ['boolValue', 'bool'],
  3: ['intValue', 'int64'],
  4: ['doubleValue', 'double'],
  5: ['arrayValue', () => ARRAY],
  6: ['kvlistValue', () => KEY_VALUES],
  7: ['bytesValue', 'base64'],
}
const ARRAY: ProtobufMessage = { 1: ['values', () => ANY_VALUE, true] }
const KEY_VALUE: ProtobufMessage = { 1: ['key', 'string'], 2: ['value', () => ANY_VALUE] }
const KEY_VALUES: ProtobufMessage = { 1: ['values', () => KEY_VALUE, true] }
const ATTRIBUTES: ProtobufField = ['attributes', () => KEY_VALUE, true]
const EVENT: ProtobufMessage = { 1: ['timeUnixNano', 'fixed64'], 2: ['name', 'string'], 3: ATTRIBUTES }
const LINK: ProtobufMessage = {
  1: ['traceId', 'hex'],
  2: ['spanId', 'hex'],
  3: ['traceState', 'string'],
  4: ATTRIBUTES,
}
const STATUS: ProtobufMessage = { 2: ['message', 'string'], 3: ['code', 'uint'] }
const SPAN: ProtobufMessage = {
  1: ['traceId', 'hex'],
  2: ['spanId', 'hex'],
  3: ['traceState', 'string'],
  4: ['parentSpanId', 'hex'],
  5: ['name', 'string'],
  6: ['kind', 'uint'],
  7: ['startTimeUnixNano', 'fixed64'],
  8: ['endTimeUnixNano', 'fixed64'],
  9: ATTRIBUTES,
  10: ['droppedAttributesCount', 'uint'],
  11: ['events', () => EVENT, true],
  13: ['links', () => LINK, true],
  15: ['status', () => STATUS],
}
const SCOPE: ProtobufMessage = { 1: ['name', 'string'], 2: ['version', 'string'], 3: ATTRIBUTES }
const SCOPE_SPANS: ProtobufMessage = { 1: ['scope', () => SCOPE], 2: ['spans', () => SPAN, true] }
const RESOURCE: ProtobufMessage = { 1: ATTRIBUTES }
const RESOURCE_SPANS: ProtobufMessage = { 1: ['resource', () => RESOURCE], 2: ['scopeSpans', () => SCOPE_SPANS, true] }
const LOG: ProtobufMessage = {
  5: ['body', () => ANY_VALUE],
  6: ATTRIBUTES,
  9: ['traceId', 'hex'],
  10: ['spanId', 'hex'],
  12: ['eventName', 'string'],
}
const SCOPE_LOGS: ProtobufMessage = { 2: ['logRecords', () => LOG, true] }
const RESOURCE_LOGS: ProtobufMessage = { 2: ['scopeLogs', () => SCOPE_LOGS, true] }

const refusal = (problem: string): UserError =>
  new UserError(`The body is not an OTLP trace export in protobuf: ${problem}.`)

function scalar(type: Scalar, value: bigint | Buffer): unknown {
  if (typeof value === 'bigint') {
    if (type === 'bool') return value !== 0n
    return type === 'int64' ? String(BigInt.asIntN(64, value)) : Number(BigInt.asUintN(32, value))
  }
  if (type === 'fixed64') return String(value.readBigUInt64LE())
  if (type !== 'double') return value.toString(type === 'hex' || type === 'base64' ? type : 'utf8')
  const number = value.readDoubleLE()
  return Number.isFinite(number) ? number : String(number)
}

function decode(bytes: Buffer, message: ProtobufMessage, depth: number): Fields {
  if (depth > MAX_DEPTH) throw refusal(`it nests deeper than ${MAX_DEPTH} messages`)
  let at = 0
  const varint = (): bigint => {
    let value = 0n
    for (let shift = 0n; shift < 70n; shift += 7n) {
      const byte = bytes[at++]
      if (byte === undefined) throw refusal('it is cut short')
      value |= BigInt(byte & 0x7f) << shift
      if (byte < 0x80) return value
    }
    throw refusal('a number is over ten bytes long')
  }
  const take = (length: number): Buffer => {
    if (length > bytes.length - at) throw refusal('it is cut short')
    at += length
    return bytes.subarray(at - length, at)
  }
  const payload = (wireType: number): bigint | Buffer => {
    if (wireType === 0) return varint()
    if (wireType === 2) return take(Number(varint()))
    if (wireType === 1 || wireType === 5) return take(wireType === 1 ? 8 : 4)
    throw refusal(`it has a field of wire type ${wireType}`)
  }

  const fields: Record<string, unknown> = {}
  while (at < bytes.length) {
    const tag = varint()
    const wireType = Number(tag & 7n)
    const raw = payload(wireType)
    const field = message[Number(tag >> 3n)]
    if (!field) continue
    const [name, type, repeated] = field
    if (wireType !== (typeof type === 'string' ? WIRE_TYPES[type] : 2)) throw refusal(`${name} has the wrong type`)
    const value = typeof type === 'string' ? scalar(type, raw) : decode(raw as Buffer, type(), depth + 1)
    const earlier = fields[name]
    if (Array.isArray(earlier)) earlier.push(value)
    else fields[name] = repeated ? [value] : value
  }
  return fields
}

/** An export of spans or logs in the shape of OTLP/JSON. Unknown fields are skipped; bad bytes are a `UserError`. */
export function decodeOtlpProtobuf(body: Uint8Array, ofLogs = false): Fields {
  const [name, batch] = ofLogs ? ['resourceLogs', RESOURCE_LOGS] : ['resourceSpans', RESOURCE_SPANS]
  const bytes = Buffer.from(body.buffer, body.byteOffset, body.byteLength)
  return { [name]: [], ...decode(bytes, { 1: [name, () => batch, true] }, 0) }
}
