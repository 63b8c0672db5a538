// Each request repeats the history, so a record that stored requests whole would grow with the square of its
// turns. Stored calls point into one list of shared values instead.

import { FORMAT_VERSION } from './blank.js'
import { CALL_LISTS, type CallList } from './call-lists.js'
import { foldAnswer, unfoldAnswer } from './long-answer.js'
import type { LlmCall, RunRecord } from './schema.js'
import { LARGE, SharedReader, SharedValues, TOO_LARGE } from './shared-values.js'

type Range = [first: number, last: number]

/** A message that recurs, or another actor's call, breaks a range. Past this many, they are a shared list too. */
const MOST_RANGES = 8

/** Where a stored call's request stands in the shared list. */
export interface RequestRefs {
  system: number | null
  tools: number | null
  /** The ranges of its messages, or the place of a list of them. */
  request_messages: Range[] | number | null
}

/** A model call as stored. */
export type PackedCall = Omit<LlmCall, keyof RequestRefs> & { shared: RequestRefs }

/** A record as stored. */
export type PackedRecord = Omit<RunRecord, CallList> & Record<CallList, PackedCall[]> & { shared: unknown[] }

/** A call with its request replaced by references. */
export function packCall(call: LlmCall, shared: SharedValues): PackedCall {
  const { system, tools, request_messages } = call
  const ref = (value: unknown): number | null => (value === null || value === undefined ? null : shared.indexOf(value))
  const refs: RequestRefs = { system: ref(system), tools: ref(tools), request_messages: null }
  const ranges: Range[] = []
  for (const message of request_messages ?? []) {
    const index = shared.indexOf(message ?? null)
    const last = ranges.at(-1)
    if (last && last[1] === index - 1) last[1] = index
    else ranges.push([index, index])
  }
  if (request_messages) refs.request_messages = ranges.length > MOST_RANGES ? shared.indexOfList(ranges) : ranges
  // JSON leaves out what is undefined. A copy of the whole is several times quicker than one without three keys.
  return { ...call, system: undefined, tools: undefined, request_messages: undefined, shared: refs } as PackedCall
}

/** Turns a parsed call into the one that `packCall` was given. It throws if a reference leads nowhere. */
export function unpackCall(packed: PackedCall, shared: SharedReader): LlmCall {
  const refs = packed.shared
  const ranges =
    typeof refs.request_messages === 'number' ? (shared.at(refs.request_messages) as Range[]) : refs.request_messages
  // In place, since a copy without one key takes longer than parsing the call did.
  Reflect.deleteProperty(packed, 'shared')
  return Object.assign(packed, {
    system: refs.system === null ? null : shared.at(refs.system),
    tools: refs.tools === null ? null : shared.at(refs.tools),
    request_messages: ranges?.flatMap(([first, last]) => shared.between(first, last)) ?? null,
  })
}

/** The record with `swap` applied where it repeats a part of a request: a tool's result, or a history given as input. */
function withRepeats(record: RunRecord, swap: (value: unknown) => unknown): Pick<RunRecord, 'tool_calls' | 'turns'> {
  function each<Entry>(entries: Entry[], key: keyof Entry): Entry[] {
    return entries.map((entry) => {
      const value = swap(entry[key])
      return value === entry[key] ? entry : { ...entry, [key]: value }
    })
  }
  return { tool_calls: each(each(record.tool_calls, 'result_raw'), 'result_sent'), turns: each(record.turns, 'input') }
}

/** A record in its stored form. */
export function packRecord(record: RunRecord, shared = new SharedValues()): PackedRecord {
  const folded = foldAnswer(record)
  const lists = CALL_LISTS.map((list) => [list, (folded[list] ?? []).map((call) => packCall(call, shared))] as const)
  const packed = {
    ...folded,
    ...(Object.fromEntries(lists) as Record<CallList, PackedCall[]>),
    ...withRepeats(folded, (value) => shared.refer(value)),
    shared: shared.values,
  }
  // A release that knows no markers must refuse the copy of an older record too.
  const hasLists = lists.some(([, calls]) => calls.some((call) => typeof call.shared.request_messages === 'number'))
  if (shared.size >= LARGE || hasLists) packed.format_version = FORMAT_VERSION
  if (shared.isFull && !packed.gaps.some(({ kind }) => kind === TOO_LARGE.kind))
    packed.gaps = [...packed.gaps, TOO_LARGE]
  return packed
}

/** Turns a parsed record into the one that `packRecord` was given. */
export function unpackRecord(packed: PackedRecord): RunRecord {
  const shared = new SharedReader(packed.shared)
  Reflect.deleteProperty(packed, 'shared')
  // An older record lacks some of the lists.
  for (const list of CALL_LISTS) for (const call of packed[list] ?? []) unpackCall(call, shared)
  const record = packed as unknown as RunRecord
  return unfoldAnswer(
    Object.assign(
      record,
      withRepeats(record, (value) => shared.resolve(value)),
    ),
  )
}
