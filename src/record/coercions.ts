// Compares what the model wrote with what the handler saw. The report's page uses it too, so nothing here imports Node.

import { groupBy } from '../json/maps.js'
import { isObject, rawMembers, tryParse } from '../json/raw.js'
import type { ToolCall } from './schema.js'

/** One difference between a call's raw text and the value that its handler received. */
export interface Coercion {
  path: (string | number)[]
  kind: 'type' | 'value' | 'precision' | 'dropped' | 'doubled' | 'added'
  /** The source text at `path`: null if there is none, and every copy for a doubled key. */
  raw: string | null
  /** The value as stored; undefined if it was dropped. */
  received: unknown
}

/** Every difference, in source order. There are none to find without both the raw text and an observed handler. */
export function coercionsOf(call: ToolCall): Coercion[] {
  const { arguments_raw: raw, arguments_received: received } = call
  if (raw === null || !call.handler_observed || received === raw) return []
  const text = raw.trim() || '{}'
  if (tryParse(text) === undefined) return [{ path: [], kind: 'value', raw, received }]
  // A tool without parameters may be called with no argument at all.
  return compare(text, markerOf(received) === 'undefined' && text.startsWith('{') ? {} : received, [])
}

const markerOf = (stored: unknown): unknown => (isObject(stored) ? stored.$type : undefined)

function compare(raw: string, received: unknown, path: Coercion['path']): Coercion[] {
  if (received === undefined || markerOf(received) === 'undefined') {
    return [{ path, kind: 'dropped', raw, received: undefined }]
  }
  if (raw.startsWith('[') && Array.isArray(received)) {
    const members = rawMembers(raw)
    const changed = members.flatMap(({ text }, at) => compare(text, received[at], [...path, at]))
    // An element more is another list, not a default.
    return received.length > members.length ? [...changed, { path, kind: 'value', raw, received }] : changed
  }
  const fields = raw.startsWith('{') ? fieldsOf(received) : undefined
  if (fields) return compareFields(raw, fields, path)
  const kind = /^[[{]/.test(raw) ? 'type' : changeOf(raw, received)
  return kind ? [{ path, kind, raw, received }] : []
}

function fieldsOf(stored: unknown): Map<string, unknown> | undefined {
  if (!isObject(stored)) return undefined
  if (stored.$type === undefined) return new Map(Object.entries(stored))
  return stored.$type === 'object' && Array.isArray(stored.entries) ? new Map(stored.entries) : undefined
}

function compareFields(raw: string, fields: Map<string, unknown>, parent: Coercion['path']): Coercion[] {
  const sent = groupBy(rawMembers(raw), ({ key }) => key)
  const changed = [...sent].flatMap(([key, members]): Coercion[] => {
    const copies = members.map(({ text }) => text)
    const [path, received] = [[...parent, key], fields.get(key)]
    const inner = compare(copies.at(-1) ?? '', received, path)
    return copies.length > 1 ? [{ path, kind: 'doubled', raw: copies.join(', '), received }, ...inner] : inner
  })
  const added = [...fields]
    .filter(([key, received]) => !sent.has(key) && markerOf(received) !== 'undefined')
    .map(([key, received]): Coercion => ({ path: [...parent, key], kind: 'added', raw: null, received }))
  return [...changed, ...added]
}

function changeOf(raw: string, received: unknown): Coercion['kind'] | undefined {
  const sent: unknown = JSON.parse(raw)
  if (typeof sent !== 'number') {
    if (sent === received) return undefined
    return sent !== null && typeof sent === typeof received ? 'value' : 'type'
  }
  const marked = isObject(received) && (received.$type === 'bigint' || received.$type === 'number')
  if (!marked && typeof received !== 'number') return 'type'
  const shown = String(marked ? received.value : received)
  if (Number(shown) !== sent) return 'value'
  // Past 2^53 a double prints as a rounder integer than the one that it holds.
  const held = Number.isInteger(received) ? String(BigInt(received as number)) : shown
  const kept = decimal(raw) === decimal(held) || (/[.eE]/.test(raw) && decimal(raw) === decimal(shown))
  return kept ? undefined : 'precision'
}

/** One spelling for each number, without rounding: `42`, `42.0` and `4.2e1` give the same text. */
export function decimal(number: string): string {
  const parts = /^(-?)(\d+)(?:\.(\d+))?(?:[eE]([+-]?\d+))?$/.exec(number)
  if (!parts) return number
  const [, sign, whole = '', fraction = '', exponent = '0'] = parts
  const digits = (whole + fraction).replace(/^0+/, '')
  let end = digits.length
  while (digits[end - 1] === '0') end--
  return end === 0 ? '0' : `${sign}${digits.slice(0, end)}e${Number(exponent) - fraction.length + digits.length - end}`
}
