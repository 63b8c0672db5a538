// Each request repeats the history, so a record that stored requests whole would grow with the square of its
// turns. Stored calls point into one list of shared values instead.
import { foldAnswer, unfoldAnswer } from './long-answer.js'
import type { LlmCall, RunRecord } from './schema.js'

type Range = [first: number, last: number]

/** Where a stored call's request stands in the shared list. */
export interface RequestRefs {
  system: number | null
  tools: number | null
  request_messages: Range[] | null
}

/** A model call as stored. */
export type PackedCall = Omit<LlmCall, keyof RequestRefs> & { shared: RequestRefs }

/** A record as stored. */
export type PackedRecord = Omit<RunRecord, 'llm_calls' | 'judge_calls'> & {
  llm_calls: PackedCall[]
  judge_calls: PackedCall[]
  shared: unknown[]
}

/** The distinct messages, system prompts and tool lists of one record. */
export class SharedValues {
  readonly values: unknown[] = []
  readonly #byJson = new Map<string, number>()
  readonly #byIdentity = new Map<unknown, number>()

  /** The value's place in the list, which it joins if it is new. */
  indexOf(value: unknown): number {
    const known = this.#byIdentity.get(value)
    if (known !== undefined) return known
    // A text is its own identity, so one that was not found is new.
    const json = typeof value === 'string' ? undefined : JSON.stringify(value)
    let index = json === undefined ? undefined : this.#byJson.get(json)
    if (index === undefined) {
      index = this.values.push(value) - 1
      if (json !== undefined) this.#byJson.set(json, index)
      this.#byIdentity.set(value, index)
    }
    return index
  }

  /** The list's own copy of a value. Equal values come back identical. */
  intern(value: unknown): unknown {
    return value === null || value === undefined ? null : this.values[this.indexOf(value)]
  }
}

/** A call with its request replaced by references. */
export function packCall(call: LlmCall, shared: SharedValues): PackedCall {
  const { system, tools, request_messages } = call
  const ref = (value: unknown): number | null => (value === null || value === undefined ? null : shared.indexOf(value))
  const refs: RequestRefs = { system: ref(system), tools: ref(tools), request_messages: request_messages && [] }
  for (const message of request_messages ?? []) {
    const index = shared.indexOf(message ?? null)
    const last = refs.request_messages?.at(-1)
    if (last && last[1] === index - 1) last[1] = index
    else refs.request_messages?.push([index, index])
  }
  // JSON leaves out what is undefined. A copy of the whole is several times quicker than one without three keys.
  return { ...call, system: undefined, tools: undefined, request_messages: undefined, shared: refs } as PackedCall
}

/** Turns a parsed call into the one that `packCall` was given. It throws if a reference leads nowhere. */
export function unpackCall(packed: PackedCall, values: readonly unknown[]): LlmCall {
  const within = (index: number): number => {
    if (Number.isInteger(index) && index in values) return index
    throw new RangeError(`There is no shared value ${index}.`)
  }
  const refs = packed.shared
  // In place, since a copy without one key takes longer than parsing the call did.
  Reflect.deleteProperty(packed, 'shared')
  return Object.assign(packed, {
    system: refs.system === null ? null : values[within(refs.system)],
    tools: refs.tools === null ? null : values[within(refs.tools)],
    request_messages:
      refs.request_messages?.flatMap(([first, last]) => values.slice(within(first), within(last) + 1)) ?? null,
  })
}

/** A record in its stored form. */
export function packRecord(record: RunRecord, shared = new SharedValues()): PackedRecord {
  const folded = foldAnswer(record)
  return {
    ...folded,
    llm_calls: folded.llm_calls.map((call) => packCall(call, shared)),
    judge_calls: folded.judge_calls.map((call) => packCall(call, shared)),
    shared: shared.values,
  }
}

/** Turns a parsed record into the one that `packRecord` was given. */
export function unpackRecord(packed: PackedRecord): RunRecord {
  const { shared, llm_calls, judge_calls } = packed
  Reflect.deleteProperty(packed, 'shared')
  const unpack = (call: PackedCall): LlmCall => unpackCall(call, shared)
  return unfoldAnswer(Object.assign(packed, { llm_calls: llm_calls.map(unpack), judge_calls: judge_calls.map(unpack) }))
}
