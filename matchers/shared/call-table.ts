import { isObject, rawMembers, rawSlice, tryParse } from '../../src/json/raw.js'
import { type Coercion, coercionsOf } from '../../src/record/coercions.js'
import type { RunRecord, ToolCall } from '../../src/record/schema.js'
import { fromStorable } from '../../src/record/storable.js'
import { oneLine } from '../../src/text/format.js'
import { type ArgPath, type Keys, keysOf, showPath, valueAt } from './path.js'
import { show } from './show.js'

const MAX_CALLS = 24
const MAX_ROWS = 8
const WIDTH = 32

/** How a kind of coercion reads in a message. */
export const CHANGES: Record<Coercion['kind'], string> = {
  type: 'type changed',
  value: 'value changed',
  precision: 'precision lost',
  dropped: 'dropped',
  doubled: 'key doubled',
  added: 'added',
}

/** What a message is about. It stays in view when a long table is cut. */
interface Focus {
  has?: (call: ToolCall) => boolean
  path?: ArgPath
}

/** The calls that were made, in order, with each argument's raw, parsed and received value side by side. */
export function callTable(record: RunRecord, focus: Focus = {}): string {
  const calls = record.tool_calls
  if (calls.length === 0) return record.evidence.includes('tool_calls') ? 'No tool was called.' : ''
  const focused = new Set(focus.has ? calls.filter(focus.has) : [])
  const shown = new Set([...new Set([...focused, ...calls.slice(-4), ...calls])].slice(0, MAX_CALLS))
  const rows = [['#', 'tool', 'argument', 'raw', 'parsed', 'received']]
  calls.forEach((call, at) => {
    if (!shown.has(call)) {
      if (rows.at(-1)?.[0] !== '…') rows.push(['…'])
      return
    }
    rowsOf(call, focused.has(call) ? focus.path : undefined).forEach((row, line) => {
      rows.push([...(line === 0 ? [String(at + 1), oneLine(call.name, 48)] : ['', '']), ...row])
    })
  })
  const widths = rows[0]?.map((_, column) => Math.max(...rows.map((row) => row[column]?.length ?? 0))) ?? []
  const lines = rows.map((row) => `  ${row.map((cell, at) => cell.padEnd(widths[at] ?? 0)).join('  ')}`.trimEnd())
  return [
    `Tool calls, in order${calls.length > MAX_CALLS ? ` (${MAX_CALLS} of ${calls.length})` : ''}:`,
    ...lines,
  ].join('\n')
}

function rowsOf(call: ToolCall, focus: ArgPath | undefined): string[][] {
  const text = call.arguments_raw
  const parsed = text === null ? undefined : tryParse(text)
  const received = fromStorable(call.arguments_received)
  const cell = (value: unknown): string => (value === undefined ? '-' : show(value, WIDTH))
  const seen = (keys: Keys): string => (call.handler_observed ? cell(valueAt(received, keys)) : '(not observed)')
  const standIn = call.answered_by === null || call.answered_by === 'handler' ? [] : [`answered by ${call.answered_by}`]
  const failed = [...standIn, ...(call.error === null ? [] : [`error: ${oneLine(call.error, 80)}`])]
  if (text === null || !isObject(parsed)) {
    const invalid = text !== null && parsed === undefined && text.trim() !== ''
    const raw = text === null ? '(not captured)' : oneLine(text, WIDTH) || '(empty)'
    return [
      ['', raw, invalid ? '(not JSON)' : cell(text === null ? undefined : call.arguments_parsed), seen([]), ...failed],
    ]
  }
  const coercions = coercionsOf(call)
  const members = Object.keys(parsed).length > MAX_ROWS ? Object.keys(parsed) : rawMembers(text).map((one) => one.key)
  const paths = [
    ...(focus ? [keysOf(focus, parsed)] : []),
    ...coercions.map((one) => one.path),
    ...members.map((key) => [key]),
  ]
  const byName = new Map(paths.map((keys) => [showPath(keys), keys]))
  const place = (keys: Keys): number => members.indexOf(String(keys[0])) >>> 0
  const kept = [...byName].slice(0, MAX_ROWS).sort(([, a], [, b]) => place(a) - place(b) || a.length - b.length)
  const rows = kept.map(([name, keys]) => {
    const parent = keys.length === 0 ? undefined : rawSlice(text, keys.slice(0, -1))
    const copies = rawMembers(parent?.text ?? '').filter((one) => one.key === String(keys.at(-1)))
    const raw = keys.length === 0 ? text : copies.map((one) => one.text).join(', ')
    const notes = coercions.filter((one) => showPath(one.path) === name).map((one) => CHANGES[one.kind])
    return [oneLine(name, WIDTH), oneLine(raw, WIDTH) || '-', cell(valueAt(parsed, keys)), seen(keys), ...notes]
  })
  if (rows.length === 0) rows.push(['', '{}', '{}', seen([])])
  rows[0]?.push(...failed)
  return byName.size > MAX_ROWS ? [...rows, [`… ${byName.size - MAX_ROWS} more`]] : rows
}
