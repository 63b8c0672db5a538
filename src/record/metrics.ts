// Figures that are read off a record. The report's page uses them too, so nothing here imports Node.
import { CALL_LISTS, type CallList } from './call-lists.js'
import type { LlmCall, RunRecord, Usage } from './schema.js'

/** The sum of the known values; null if none is known. */
export function sumKnown(values: Iterable<number | null>): number | null {
  let total: number | null = null
  for (const value of values) if (value !== null) total = (total ?? 0) + value
  return total
}

/** The sum of some token counts. */
export function sumUsage(parts: readonly (Usage | null | undefined)[]): Usage {
  const total = (kind: keyof Usage): number | null => sumKnown(parts.map((part) => part?.[kind] ?? null))
  return {
    input: total('input'),
    output: total('output'),
    cache_read: total('cache_read'),
    cache_create: total('cache_create'),
  }
}

/** The tokens that some model calls were billed for. */
export function usageOf(calls: readonly LlmCall[]): Usage {
  const own = {
    input: sumKnown(calls.map((call) => call.input_tokens)),
    output: sumKnown(calls.map((call) => call.output_tokens)),
    cache_read: sumKnown(calls.map((call) => call.cache_read_input_tokens)),
    cache_create: sumKnown(calls.map((call) => call.cache_write_input_tokens)),
  }
  return calls.some((call) => call.extra_usage) ? sumUsage([own, ...calls.map((call) => call.extra_usage)]) : own
}

/** Whether a call may have been billed at a price we do not know. A refused request costs nothing. */
export function isUnpriced(call: LlmCall): boolean {
  return call.cost_usd === null && (Boolean(call.unpriced) || !wasRefused(call))
}

/** Whether a call failed before the provider did any work on it. */
export function wasRefused(call: Pick<LlmCall, 'error' | 'input_tokens' | 'response_blocks'>): boolean {
  return call.error !== null && call.input_tokens === null && call.response_blocks.length === 0
}

/** A call's cost or, where that is unknown, the part of it that is known. */
export const knownCost = (call: LlmCall): number | null => call.cost_usd ?? (call.unpriced?.at_least_usd || null)

/** The cost of some model calls; null if there are none or one is unpriced. */
export function costOf(calls: readonly LlmCall[]): number | null {
  return calls.some(isUnpriced) ? null : sumKnown(calls.map((call) => call.cost_usd))
}

/** A record's cost. What a command states for itself stands for its model calls. */
export function agentCost(record: Pick<RunRecord, 'llm_calls' | 'auxiliary_calls' | 'reported'>): number | null {
  // A free call, such as the upload of a file, must not make a cost of 0 out of no model call at all.
  const paid = record.auxiliary_calls.filter((call) => call.cost_usd !== 0)
  const stated = record.reported?.cost_usd ?? null
  if (stated === null) return costOf([...record.llm_calls, ...paid])
  return paid.some(isUnpriced) ? null : stated + (costOf(paid) ?? 0)
}

type TimeSpan = [start: number, end: number]

/** When a call was on the wire: its failed tries, then its last. */
export function spansOf(call: LlmCall): TimeSpan[] {
  if (call.started_at_ms === null || call.duration_ms === null) return []
  const failed = call.failed_tries.map((one): TimeSpan => [one.started_at_ms, one.started_at_ms + one.duration_ms])
  const spent = call.failed_tries.reduce((total, one) => total + one.duration_ms, 0)
  const end = call.started_at_ms + call.duration_ms + call.retry_sleep_ms + (call.retries > 0 ? call.queued_ms : 0)
  return [...failed, [end - (call.duration_ms - spent), end]]
}

function covered(spans: TimeSpan[]): number {
  let total = 0
  let reached = Number.NEGATIVE_INFINITY
  for (const [start, end] of spans.sort((a, b) => a[0] - b[0])) {
    total += Math.max(0, end - Math.max(start, reached))
    reached = Math.max(reached, end)
  }
  return total
}

/**
 * The time in which a model call, a tool or a command was at work; null if none was timed. Retry sleep and
 * queueing are left out, and overlapping work counts once. Replayed calls count as long as they first took.
 */
export function latencyOf(record: RunRecord): number | null {
  const calls = record.llm_calls.flatMap(spansOf)
  const waits = record.llm_calls.flatMap((call): TimeSpan[] => {
    const last = spansOf(call).at(-1)
    return last && call.started_at_ms !== null ? [[call.started_at_ms, last[1]]] : []
  })
  const others = [...record.tool_calls, ...record.auxiliary_calls, ...record.steps].flatMap((one): TimeSpan[] =>
    one.started_at_ms === null || one.duration_ms === null
      ? []
      : [[one.started_at_ms, one.started_at_ms + one.duration_ms]],
  )
  if (calls.length + others.length === 0) return null
  // A tool that calls a model itself spans that call's retry sleep too, so the sleep comes off the whole.
  const slept = covered(waits) - covered(calls)
  return Math.round((covered([...waits, ...others]) - slept) * 1000) / 1000
}

/** Whether `served` is the model `requested`, or the snapshot or provider-qualified name that it resolves to. */
export function isSameModel(requested: string, served: string): boolean {
  if (requested === served) return true
  const bare = (name: string): string =>
    name
      .toLowerCase()
      .replace(/^.*\//, '')
      .replace(/^(?:[a-z]+\.){1,2}(?=[a-z])/, '')
      .replace(/[-:]latest$|-v\d+(?::\d+)?$/, '')
      .replace(/[.@]/g, '-')
  const [alias, snapshot] = [bare(requested), bare(served)]
  if (alias === snapshot) return true
  // Anthropic's `claude-sonnet-4-0` resolves to `claude-sonnet-4-20250514`.
  return [alias, alias.replace(/-0$/, '')].some(
    (stem) => snapshot.startsWith(stem) && /^-(?:\d{4}-\d\d-\d\d|\d{8}|\d{3,4})$/.test(snapshot.slice(stem.length)),
  )
}

/** What an attempt is known to have cost now, its judges and the test's calls included and replayed calls left out. */
export function spendOf(record: Pick<RunRecord, CallList | 'reported'>): number {
  const { llm_calls, reported } = record
  const spent = (calls: LlmCall[]): number => sumKnown(calls.map((call) => (call.replayed ? 0 : knownCost(call)))) ?? 0
  const allReplayed = llm_calls.length > 0 && llm_calls.every((call) => call.replayed)
  const others = CALL_LISTS.flatMap((list) => (list === 'llm_calls' ? [] : record[list]))
  return (allReplayed ? 0 : (reported?.cost_usd ?? spent(llm_calls))) + spent(others)
}
