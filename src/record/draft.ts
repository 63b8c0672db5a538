// A record in the making is a list of changes. The worker applies them as it journals them, and recovery
// applies them again from the journal, so a killed case reads as it would have in memory.

import { mainRequest, openingOf } from '../coding-agents/stable.js'
import { hashValue } from '../json/hash.js'
import { asText } from '../text/format.js'
import { blankRecord } from './blank.js'
import { CALL_LISTS, type CallList } from './call-lists.js'
import { callGaps, hidesSpending } from './gaps.js'
import { agentCost } from './metrics.js'
import { type AskedCall, type HandlerRun, pairHandlers } from './pairing.js'
import type { Evidence, LlmCall, RunRecord } from './schema.js'
import { dataOf, dataText, isOpaque } from './stored-data.js'
import { placeCalls, type TurnClaim } from './turn-calls.js'

/** The facts of an attempt so far, before handlers are paired and totals derived. */
export type Draft = Omit<RunRecord, 'tool_calls'> & {
  tool_calls: AskedCall[]
  handler_runs: HandlerRun[]
  turn_claims: TurnClaim[]
}

/** The name of a list in a draft. */
export type ListName = { [Key in keyof Draft]-?: Draft[Key] extends unknown[] ? Key : never }[keyof Draft]

/** One change: fields to set, an entry to add to a list, or fields to set on an entry. */
export type DraftChange =
  { set: Partial<RunRecord> } | { add: ListName; value: unknown } | { update: ListName; at: number; value: object }

/** Whether a change adds a model call. */
export function addsCall(change: DraftChange): change is { add: CallList; value: unknown } {
  return 'add' in change && CALL_LISTS.includes(change.add as CallList)
}

/** A draft with no facts yet. */
export function blankDraft(): Draft {
  // They are no fields of a record, so a spread must leave them out.
  return Object.defineProperties(blankRecord() as Draft, { handler_runs: { value: [] }, turn_claims: { value: [] } })
}

const LISTS = Object.entries(blankRecord()).flatMap(([name, value]) => (Array.isArray(value) ? name : []))

/** Applies a change. Entries are replaced, never altered, so records handed out earlier stay as they were. */
export function applyChange(draft: Draft, change: DraftChange): void {
  if ('set' in change) {
    for (const [key, value] of Object.entries(change.set)) {
      if (Object.hasOwn(draft, key)) Reflect.set(draft, key, Array.isArray(value) ? [...value] : value)
    }
  } else if ('add' in change) {
    ;(draft[change.add] as unknown[]).push(change.value)
  } else {
    const list = draft[change.update] as object[]
    if (Array.isArray(list) && Number.isInteger(change.at) && change.at in list)
      list[change.at] = { ...list[change.at], ...change.value }
  }
}

// Every case of a suite tends to send the same prompt and tools, so the last hashes are kept.
const hashes = new Map<string, string>()

function hashOnce(value: unknown): string {
  const text = asText(value)
  const known = hashes.get(text)
  if (known) return known
  if (hashes.size >= 16) hashes.clear()
  const hash = hashValue(value)
  hashes.set(text, hash)
  return hash
}

/** The hash of what the first call that sent such a part sent. Later calls may add to it by chance. */
function hashOfFirst(calls: readonly LlmCall[], part: 'system' | 'tools'): string | null {
  const main = mainRequest(calls)
  const sent = main
    ? openingOf(main)?.[part === 'system' ? 'prompt' : part]
    : calls.find((call) => call[part] !== null)?.[part]
  return sent === undefined || sent === null ? null : hashOnce(sent)
}

function promptVersion({ prompts, llm_calls }: Draft): string | null {
  const texts = [...new Set(prompts.map((prompt) => prompt.sha256))].sort()
  if (texts.length === 0) return hashOfFirst(llm_calls, 'system')
  return texts.length === 1 ? (texts[0] ?? null) : hashValue(texts)
}

/** What the agent said last. */
export function finalMessage(
  draft: Pick<RunRecord, 'eval_outputs' | 'output' | 'llm_calls' | 'final_message'>,
): string | null {
  const declared = draft.eval_outputs.findLast((output) => output.thread_id === null) ?? draft.eval_outputs.at(-1)
  if (declared) return asText(declared.value)
  if (typeof draft.output === 'string') return draft.output
  const last = draft.llm_calls.findLast((call) => call.thread_id === null) ?? draft.llm_calls.at(-1)
  const said = draft.final_message ?? (last?.text || null)
  if (said !== null) return said
  return draft.output === null || isOpaque(draft.output) ? null : dataText(dataOf(draft.output))
}

/** The last value that was read under each name. */
export function stateOf(reads: RunRecord['state_reads']): RunRecord['state'] {
  return Object.fromEntries(reads.map(({ name, value }) => [name, value]))
}

/** The record that a draft's facts amount to. */
export function assemble(draft: Draft): RunRecord {
  const facts = { ...draft }
  const calls = facts.llm_calls
  const heard = calls.some((call) => call.response_blocks.length > 0 || call.stop_reason !== null)
  const captured: Evidence[] = heard
    ? ['model_calls', 'tool_calls', 'threads']
    : facts.threads.length > 0
      ? ['threads']
      : []
  for (const name of LISTS as ListName[]) facts[name] = facts[name].slice() as never
  facts.tool_calls = pairHandlers(facts.tool_calls, draft.handler_runs)
  return Object.assign(facts, {
    evidence: [...new Set([...captured, ...facts.evidence])],
    turns: placeCalls(facts, draft.turn_claims),
    state: stateOf(facts.state_reads),
    input_sha256: facts.input_sha256 ?? (facts.input === null ? null : hashValue(facts.input)),
    prompt_version: facts.prompt_version ?? promptVersion(draft),
    tool_schema_hash: facts.tool_schema_hash ?? hashOfFirst(calls, 'tools'),
    temperature: calls[0]?.temperature ?? null,
    final_message: finalMessage(draft),
    gaps: callGaps(facts),
    cost_usd: hidesSpending(facts) ? null : agentCost(facts),
  })
}
