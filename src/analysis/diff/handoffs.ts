// Edits to an agent behind a handoff. That a case reached another agent than before is an effect, and no edit.
import type { AgentSetup } from '../../record/setups.js'
import type { Pair } from './pairs.js'
import { deciding, type GradedCase, type Trial } from './side.js'
import type { Difference, Factor } from './types.js'

const FACTORS: [keyof AgentSetup, Factor][] = [
  ['prompt_sha256', 'prompt'],
  ['tool_schema_hash', 'tool_schema'],
  ['model', 'model'],
  ['temperature', 'temperature'],
]

const keyOf = (setup: AgentSetup): string => FACTORS.map(([field]) => setup[field]).join()
const firstOf = ({ generator, tool_schema_hash }: Trial): string =>
  [generator.prompt_sha256, tool_schema_hash, generator.model, generator.temperature].join()

function setupsIn(cases: readonly GradedCase[]): Set<string> {
  return new Set(cases.flatMap(({ trials }) => trials.flatMap((trial) => trial.later_setups?.map(keyOf) ?? [])))
}

/** For each case, what was edited in the first of its later agents that differs. */
export function laterAgentEdits(tests: readonly Pair[]): Map<string, Difference[]> {
  const pairs = tests.filter(({ before, after }) => deciding(before).later_setups && deciding(after).later_setups)
  const [old, current] = [setupsIn(tests.map(({ before }) => before)), setupsIn(tests.map(({ after }) => after))]
  const edits = new Map<string, { ids: string[]; differences: Difference[] }>()
  for (const { id, before, after } of pairs) {
    const [was, now] = [deciding(before), deciding(after)]
    const setups = was.later_setups?.map((setup, at) => [setup, now.later_setups?.[at] ?? setup] as const) ?? []
    const [from, to] = setups.find(([a, b]) => keyOf(a) !== keyOf(b)) ?? []
    // An edit leaves the old agent in no case of the new run, and the new one in no case of the old.
    if (!from || !to || current.has(keyOf(from)) || old.has(keyOf(to))) continue
    // An edited first agent may hand every case to an agent that it never chose before.
    const isOtherAgent = from.prompt_sha256 !== to.prompt_sha256 && from.tool_schema_hash !== to.tool_schema_hash
    if (isOtherAgent && firstOf(was) !== firstOf(now)) continue
    const differences = FACTORS.filter(([field]) => from[field] !== to[field]).map(([field, factor]) => ({
      factor,
      field: `later_agent.${field}`,
      before: String(from[field] ?? 'none'),
      after: String(to[field] ?? 'none'),
    }))
    for (const difference of differences) {
      const key = JSON.stringify(difference)
      if (!edits.get(key)?.ids.push(id)) edits.set(key, { ids: [id], differences: [difference] })
    }
  }
  const byCase = new Map<string, Difference[]>()
  for (const { ids, differences } of edits.values()) {
    // A prompt that holds what an earlier model wrote differs in each case in a way of its own.
    if (ids.length < Math.min(2, pairs.length)) continue
    for (const id of ids) byCase.set(id, [...(byCase.get(id) ?? []), ...differences])
  }
  return byCase
}
