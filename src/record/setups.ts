// A handoff shows in a record as model calls with another system prompt, other tools or another model.
import { openingOf } from '../coding-agents/stable.js'
import { hashValue } from '../json/hash.js'
import type { LlmCall } from './schema.js'

/** An agent whose prompt changes with every call has no end of them. */
const MOST_SETUPS = 8

/** What makes one agent of several that agent. */
export interface AgentSetup {
  prompt_sha256: string | null
  tool_schema_hash: string | null
  model: string | null
  temperature: number | null
}

/** Each setup after the first, in order of first use, with the first call that had it. */
export function laterSetups(calls: readonly LlmCall[]): { setup: AgentSetup; call: LlmCall }[] {
  // Calls of one agent share these values, so most records need no hashing.
  const isSame = (a: LlmCall, b: LlmCall): boolean =>
    a.system === b.system && a.tools === b.tools && a.model === b.model && a.temperature === b.temperature
  const changes = calls
    .filter((call) => call.model !== null)
    .filter((call, at, all) => !isSame(call, all[at - 1] ?? ({} as LlmCall)))
  const found = new Map<string, { setup: AgentSetup; call: LlmCall }>()
  for (const call of changes.length > 1 ? changes : []) {
    const { model, temperature } = call
    const { prompt, tools } = openingOf(call) ?? { prompt: call.system, tools: call.tools }
    const [prompt_sha256 = null, tool_schema_hash = null] = [prompt, tools].map((part) =>
      part === null ? null : hashValue(part),
    )
    const setup = { prompt_sha256, tool_schema_hash, model, temperature }
    if (!found.has(JSON.stringify(setup))) found.set(JSON.stringify(setup), { setup, call })
    if (found.size > MOST_SETUPS) break
  }
  return [...found.values()].slice(1)
}

/** The fields of a record that say which agent ran, and how it was set up. */
export const SETUP_FIELDS = [
  'agent',
  'agent_version',
  'sources',
  'prompts',
  'prompt_version',
  'tool_schema_hash',
] as const
