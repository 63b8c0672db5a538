// What a record may not show. The report's page can use it too, so nothing here imports Node.
import type { Gap, LlmCall, RunRecord } from './schema.js'

/** What a claim needs to know in whole, and a gap can hide. `cost` includes tokens. */
export type Need = 'tool_calls' | 'model_calls' | 'cost'

const EVERYTHING: readonly Need[] = ['tool_calls', 'model_calls', 'cost']

/** What each kind of gap can hide. A kind that is not here hides everything. */
const HIDES = new Map<string, readonly Need[]>([
  ['other_process', EVERYTHING],
  ['unknown_protocol', EVERYTHING],
  ['unattributed_call', EVERYTHING],
  ['incomplete_trace', EVERYTHING],
  // The call itself is in the record, and its own cost is null if that is unknown.
  ['undecoded', ['tool_calls']],
  ['unfinished_reply', ['tool_calls']],
  // What was spent so far is known.
  ['unfinished_agent', ['tool_calls', 'model_calls']],
  ['unseen_cost', ['cost']],
  // Only long texts are left out, and a note stands in the place of each.
  ['too_large', []],
])

/** What stands before a gap among a run's warnings. */
export const GAP_WARNING = 'Gap: '

/** Whether a gap can hide something of this kind. */
export const hides = ({ kind }: Pick<Gap, 'kind'>, need: Need): boolean =>
  (HIDES.get(kind) ?? EVERYTHING).includes(need)

/** A gap, with the index of the model call before which it hides nothing. */
type PlacedGap = Gap & { from?: number }

type Calls = Pick<RunRecord, 'gaps' | 'llm_calls'>

function replyGap(call: LlmCall, from: number): PlacedGap[] {
  const gap = (kind: string, how: string, fix: string): PlacedGap[] => [
    { kind, detail: `The reply to model call ${from + 1} ${how}, so tool calls may be missing. ${fix}.`, from },
  ]
  if (call.undecoded) return gap('undecoded', 'could not be decoded', "See the record's warnings")
  // Only a call that we saw on the wire has a URL.
  if (call.stop_reason !== null || call.url === null) return []
  if (call.error === null) {
    return call.duration_ms === null ? gap('unfinished_reply', 'has not ended', 'Await it, or read it to its end') : []
  }
  const hadBegun = call.http_status !== null && call.http_status < 300
  if (!hadBegun || (call.error_kind === 'provider' && call.response_blocks.length === 0)) return []
  return gap('unfinished_reply', 'broke off', 'Let the agent read it to its end, or retry it')
}

function placedGaps({ gaps, llm_calls }: Calls): PlacedGap[] {
  // A record that a program kept from format version 1 has no list of gaps.
  return [...new Map([...(gaps ?? []), ...llm_calls.flatMap(replyGap)].map((gap) => [gap.detail, gap])).values()]
}

function agentGap({ source, status, turns }: RunRecord): PlacedGap[] {
  // A trace need not time its turns, and its reader notes a missing end.
  if (source !== 'vitest') return []
  const kind = 'unfinished_agent'
  if (status === 'killed' || status === 'timed_out')
    return [{ kind, detail: 'The case was stopped before its end. Run it again, with a longer timeout if need be.' }]
  return isAgentRunning({ turns }) ? [{ kind, detail: 'The agent is still running. Write await run.agent(…).' }] : []
}

const plain = ({ kind, detail }: Gap): Gap => ({ kind, detail })

/** Whether a `run.agent` has neither returned nor thrown. */
export function isAgentRunning({ turns }: Pick<RunRecord, 'turns'>): boolean {
  return turns.some((turn) => turn.duration_ms === null)
}

/** The gaps that were noted, and those of replies that are not whole. These are stored. */
export const callGaps = (record: Calls): Gap[] => placedGaps(record).map(plain)

/** Every gap of a record, with those that follow from how it stands. */
export const gapsOf = (record: RunRecord): Gap[] => [...callGaps(record), ...agentGap(record)]

/** The first gap that can hide one of `needs`. With `upTo`, only among model calls up to that index. */
export function gapHiding(record: RunRecord, needs: readonly Need[], upTo: number | null = null): Gap | undefined {
  return [...agentGap(record), ...placedGaps(record)].find(
    (gap: PlacedGap) => needs.some((need) => hides(gap, need)) && (upTo === null || (gap.from ?? 0) <= upTo),
  )
}

/** Whether more may have been spent than a record shows. What a command states for itself stands. */
export function hidesSpending({ gaps, reported }: Pick<RunRecord, 'gaps' | 'reported'>): boolean {
  return typeof reported?.cost_usd !== 'number' && gaps.some((gap) => hides(gap, 'cost'))
}

const NEEDS_OF_FIELD = {
  tool_calls: ['tool_calls'],
  llm_calls: EVERYTHING.slice(0, 2),
  threads: ['model_calls'],
  approvals: ['tool_calls'],
  handoffs: ['tool_calls'],
  permission_denials: ['model_calls'],
  retrieved_doc_ids: ['model_calls'],
  auxiliary_calls: ['model_calls', 'cost'],
  cost_usd: ['model_calls', 'cost'],
} satisfies { [Field in keyof RunRecord]?: readonly Need[] }

/** For code that does not say what it needs: the record to give it, and then the gap in what it has read. */
export function watchReads(record: RunRecord): { watched: RunRecord; gap: () => Gap | undefined } {
  if (!gapHiding(record, EVERYTHING)) return { watched: record, gap: () => undefined }
  const read = new Set<Need>()
  const fields: PropertyDescriptorMap = Object.getOwnPropertyDescriptors(record)
  for (const [field, needs] of Object.entries(NEEDS_OF_FIELD)) {
    const get = (): unknown => {
      for (const need of needs) read.add(need)
      return record[field as keyof RunRecord]
    }
    fields[field] = { get, enumerable: true }
  }
  return { watched: Object.defineProperties({} as RunRecord, fields), gap: () => gapHiding(record, [...read]) }
}
