// Keeps the attempt's record in step with a trace's. Only fields that changed are journalled, so the journal grows
// with the trace and not with the number of looks at it.
import { isDeepStrictEqual } from 'node:util'
import type { Attempt } from '../attempt/attempt.js'
import type { Scope } from '../attempt/scope.js'
import { rounded } from '../host/node/clock.js'
import { priceOf } from '../prices/price.js'
import type { Draft } from '../record/draft.js'
import type { LlmCall, RunRecord, ToolCall } from '../record/schema.js'
import { duplicateModelCalls, duplicateToolCalls } from './duplicate-calls.js'

type Mirrored = 'llm_calls' | 'tool_calls' | 'threads' | 'permission_denials' | 'eval_values' | 'eval_outputs'

/** The entries that a better source has given for the same command, by their index in the draft. */
export interface Known {
  llm_calls: ReadonlyMap<number, LlmCall>
  tool_calls: ReadonlyMap<number, ToolCall>
}

/** One trace's share of an attempt's record. */
export class Mirror {
  readonly #attempt: Attempt
  readonly #thread: string | null
  readonly #step: { id: string; started_at_ms: number; epoch: number }
  /** For each list, the draft's index of each of the trace's entries. */
  readonly #slots = new Map<Mirrored, Map<number, number>>()
  readonly #threadIds = new Map<string, string>()

  constructor({ attempt, thread }: Scope, step: { id: string; started_at_ms: number; epoch: number }) {
    this.#attempt = attempt
    this.#thread = thread
    this.#step = step
  }

  /** The indexes in the draft of the entries that this trace added. */
  own(list: Mirrored): number[] {
    return [...(this.#slots.get(list)?.values() ?? [])]
  }

  /** A call that may yet turn out to be `known` waits until the trace is `whole`. */
  sync(trace: RunRecord, known: Known, whole: boolean): void {
    const { started_at_ms: began, epoch } = this.#step
    // The trace counts from its own first timestamp, which can be trusted only if it falls within the step.
    const late = Date.parse(trace.started_at ?? '') - epoch
    const origin = began + (late > 0 && late < this.#attempt.now() - began ? late : 0)
    const place = <Entry extends { started_at_ms: number | null }>(entry: Entry): Entry => ({
      ...entry,
      started_at_ms: entry.started_at_ms === null ? null : rounded(origin + entry.started_at_ms),
    })

    for (const [at, thread] of trace.threads.entries()) {
      const ids = { id: this.#threadId(thread.id) as string, parent_id: this.#threadId(thread.parent_id) }
      this.#put('threads', at, { ...place(thread), ...ids })
    }
    const calls = this.#syncCalls(trace.llm_calls.map(place), known, whole)
    const tools = trace.tool_calls.map((call) => ({
      ...place(call),
      llm_call: calls[call.llm_call ?? -1] ?? null,
      result_seen_by: calls[call.result_seen_by ?? -1] ?? null,
      thread_id: this.#threadId(call.thread_id),
    }))
    // Codex's stream renames its tools and their ids, so its calls cannot be told from those on the wire.
    if (trace.source !== 'codex' || known.tool_calls.size === 0) this.#syncTools(tools, known, whole)
    for (const [at, denial] of trace.permission_denials.entries()) this.#put('permission_denials', at, denial)
    for (const list of ['eval_values', 'eval_outputs'] as const) {
      for (const [at, { value, thread_id, at_ms }] of trace[list].entries())
        this.#put(list, at, { value, thread_id: this.#threadId(thread_id), at_ms: rounded(origin + (at_ms ?? 0)) })
    }
  }

  #syncCalls(calls: LlmCall[], known: Known, whole: boolean): (number | undefined)[] {
    const twins = duplicateModelCalls(calls, known.llm_calls, whole)
    const slots = this.#slots.get('llm_calls')
    // A span that arrives late can show that two were one call. Only the draft's last entry can go.
    for (const [at, slot] of [...(slots ?? [])].reverse()) {
      const { llm_calls } = this.#attempt.draft
      if (at >= calls.length && slot === llm_calls.length - 1 && slots?.delete(at))
        this.#attempt.set({ llm_calls: llm_calls.slice(0, -1) })
    }
    return calls.map((call, at) => {
      const thread_id = this.#threadId(call.thread_id)
      const twin = twins[at]
      if (!slots?.has(at) && known.llm_calls.size > 0) {
        if (twin !== undefined) this.#patch('llm_calls', twin, { thread_id })
        // The wire has failed tries as part of their call.
        if (twin !== undefined || !whole || call.error !== null) return twin
      }
      const counted = call.input_tokens !== null && call.output_tokens !== null
      const cost_usd = call.cost_usd ?? (counted ? priceOf(call, this.#attempt.plan) : null)
      return this.#put('llm_calls', at, { ...call, thread_id, cost_usd })
    })
  }

  #syncTools(calls: ToolCall[], known: Known, whole: boolean): void {
    const twins = duplicateToolCalls(calls, known.tool_calls, whole)
    const slots = this.#slots.get('tool_calls')
    for (const [at, slot] of slots ?? []) {
      if (at >= calls.length && slots?.delete(at)) this.#patch('tool_calls', slot, { withdrawn: true })
    }
    for (const [at, call] of calls.entries()) {
      const twin = slots?.has(at) ? undefined : twins[at]
      if (twin === undefined) {
        if (whole || slots?.has(at) || known.llm_calls.size === 0) this.#put('tool_calls', at, call)
        continue
      }
      // The wire has the exact arguments. The trace knows what became of the call.
      const { thread_id, started_at_ms, duration_ms, result_raw, error, arguments_received } = call
      this.#patch('tool_calls', twin, {
        thread_id,
        ...(started_at_ms !== null && { started_at_ms, duration_ms }),
        ...(call.completed && !known.tool_calls.get(twin)?.completed && { result_raw, completed: true }),
        ...(error !== null && { error }),
        ...(call.handler_observed && { arguments_received, handler_observed: true }),
      })
    }
  }

  /** Two steps may give their threads the same ids. */
  #threadId(id: string | null): string | null {
    if (id === null) return this.#thread
    if (!this.#threadIds.has(id)) {
      const taken = this.#attempt.draft.threads.some((thread) => thread.id === id)
      this.#threadIds.set(id, taken ? `${this.#step.id}/${id}` : id)
    }
    return this.#threadIds.get(id) ?? id
  }

  #put<List extends Mirrored>(list: List, at: number, entry: Draft[List][number]): number {
    const slots = this.#slots.get(list) ?? new Map<number, number>()
    this.#slots.set(list, slots)
    const slot = slots.get(at)
    // What the trace does not time is placed at the moment that it was printed.
    const untimed = 'started_at_ms' in entry && entry.started_at_ms === null
    if (slot !== undefined) this.#patch(list, slot, untimed ? { ...entry, started_at_ms: undefined } : entry)
    else slots.set(at, this.#attempt.add(list, untimed ? { ...entry, started_at_ms: this.#attempt.now() } : entry))
    return slots.get(at) as number
  }

  #patch(list: Mirrored, slot: number, fields: object): void {
    const stored = this.#attempt.draft[list][slot] ?? {}
    const changed = Object.entries(fields).filter(
      ([key, value]) => value !== undefined && !isDeepStrictEqual(Reflect.get(stored, key), value),
    )
    if (changed.length > 0) this.#attempt.update(list, slot, Object.fromEntries(changed))
  }
}
