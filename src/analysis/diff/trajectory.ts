import { tryParse } from '../../json/raw.js'
import { readable, type Trial } from './side.js'
import type { Difference, Flip, Parting, TrajectoryStep } from './types.js'

type ItemToolCall = Trial['tool_calls'][number]

/** Providers space the same arguments differently from one reply to the next. */
function sameArguments({ arguments_raw: a }: ItemToolCall, { arguments_raw: b }: ItemToolCall): boolean {
  if (a === b || a === null || b === null) return true
  if (a.replace(/\s/g, '') !== b.replace(/\s/g, '')) return false
  const parsed = tryParse(a)
  return parsed !== undefined && JSON.stringify(parsed) === JSON.stringify(tryParse(b))
}

const outcome = (call: ItemToolCall): string | null =>
  call.error ? `error: ${readable(call.error)}` : call.result_sha256

function resultsDiffer(a: ItemToolCall, b: ItemToolCall): boolean {
  const before = outcome(a)
  const after = outcome(b)
  return before !== null && after !== null && before !== after && a.arguments_raw !== null && b.arguments_raw !== null
}

/** The first call that both trials made with the same arguments and that gave different results. */
export function resultDifference(before: Trial, after: Trial): Difference | undefined {
  const isAsBefore = (call: ItemToolCall, at: number): boolean => {
    const old = before.tool_calls[at]
    return old?.name === call.name && old.arguments_raw === call.arguments_raw && !resultsDiffer(old, call)
  }
  if (after.tool_calls.every(isAsBefore)) return undefined
  const unmatched = [...before.tool_calls]
  for (const call of after.tool_calls) {
    const at = unmatched.findIndex((old) => old.name === call.name && sameArguments(old, call))
    const [old] = at === -1 ? [] : unmatched.splice(at, 1)
    if (old && resultsDiffer(old, call)) {
      return { factor: 'tool_result', field: call.name, before: outcome(old) ?? '', after: outcome(call) ?? '' }
    }
  }
  return undefined
}

function stepOf(call: ItemToolCall | undefined): TrajectoryStep | null {
  if (!call) return null
  const { name, arguments_raw, result_sha256, error } = call
  return { name, arguments: readable(arguments_raw), result_sha256, error: readable(error) }
}

function howCallsDiffer(a: ItemToolCall | undefined, b: ItemToolCall | undefined): Parting['differs'] | undefined {
  if (!a || !b || a.name !== b.name) return 'tool'
  if (!sameArguments(a, b)) return 'arguments'
  return resultsDiffer(a, b) ? 'result' : undefined
}

/** The first step where two `test` trials part; null if they never do. */
export function partingOf(before: Trial, after: Trial): Parting | null {
  const steps = Math.max(before.tool_calls.length, after.tool_calls.length)
  for (let at = 0; at < steps; at++) {
    const [a, b] = [before.tool_calls[at], after.tool_calls[at]]
    const differs = howCallsDiffer(a, b)
    if (differs) return { step: at + 1, differs, before: stepOf(a), after: stepOf(b) }
  }
  if (before.output_text === after.output_text) return null
  return { step: steps + 1, differs: 'answer', before: null, after: null }
}

/** The values of `run.state` that both trials read, and that differ. */
export function stateChanges(before: Trial, after: Trial): NonNullable<Flip['state']> {
  const now = new Map(Object.entries(after.state ?? {}))
  return Object.entries(before.state ?? {}).flatMap(([name, old]) => {
    const value = now.get(name)
    return value === undefined || value === old ? [] : { name, before: old, after: value }
  })
}
